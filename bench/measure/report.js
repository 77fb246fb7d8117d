// Markdown on standard output; failures on standard error.

/** @typedef {string | number | undefined} Cell */

/** @param {Cell} value a number is shown to three digits */
export function formatted(value) {
  if (value === undefined || Number.isNaN(value)) return '-';
  return typeof value === 'number' ? String(Number(value.toPrecision(3))) : value;
}

/**
 * Prints nothing where there are no rows.
 * @param {string} title
 * @param {Record<string, Cell>[]} rows keyed by column heading
 */
export function printTable(title, rows) {
  if (!rows.length) return;
  const headings = [...new Set(rows.flatMap(Object.keys))];
  const body = rows.map((row) => headings.map((heading) => formatted(row[heading])));
  const widths = headings.map((heading, i) =>
    Math.max(3, heading.length, ...body.map((cells) => cells[i].length)),
  );
  console.log(`\n### ${title}\n`);
  for (const cells of [headings, widths.map((width) => '-'.repeat(width)), ...body]) {
    console.log(`| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(' | ')} |`);
  }
}

/** @param {number[]} values */
export function geometricMean(values) {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

/**
 * Measures the cases that `only` selects, one at a time. One that throws fails the run, but not the others.
 * @template Case, Row
 * @param {Case[]} cases
 * @param {(item: Case) => string} labelOf
 * @param {RegExp} only
 * @param {(item: Case, label: string) => Promise<Row>} measure
 */
export async function measureSelected(cases, labelOf, only, measure) {
  const rows = [];
  for (const item of cases) {
    const label = labelOf(item);
    if (!only.test(label)) continue;
    try {
      rows.push(await measure(item, label));
    } catch (error) {
      console.error(`FAILED ${label}: ${error}`);
      process.exitCode = 1;
    }
  }
  return rows;
}
