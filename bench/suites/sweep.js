// Looks for slow corners among cases drawn from a seed, and for costs that grow faster than the work.
import { BROWSERS, findBrowser, inFreshBrowser } from '../browser/browsers.js';
import { inFreshProcess } from '../measure/fresh-process.js';
import { formatted, geometricMean, measureSelected, printTable } from '../measure/report.js';
import { compareWithPlain, comparisonColumns } from '../measure/session.js';
import { drawSpecs } from '../workloads/draw.js';
import { labelOf } from '../workloads/index.js';

/** @import { Settings } from '../main.js' */
/** @import { Spec } from '../workloads/index.js' */

/** Up to here the fixed cost of a call may lose to the plain loop. */
const SMALL_WORK = 1e4;

/** Ten times the `rows` (and the `size`, if any) are ten times the work. */
const SCALED = [
  { verb: 'reduce', op: 'var', rows: 2e4, width: 64 },
  { verb: 'reduce', op: 'median', rows: 3e5, width: 1 },
  { verb: 'scatter', op: 'mean', rows: 2e4, width: 64, size: 2e3 },
  { verb: 'scatter', op: 'sum', rows: 1e6, width: 1, size: 1e5 },
  { verb: 'scatter', op: 'median', data: 'skewed', rows: 1e5, width: 3, size: 1e3 },
  { verb: 'segment', op: 'max', rows: 4e5, width: 3, size: 4e4 },
  { verb: 'scatterSoftmax', rows: 1e5, width: 4, size: 1e4 },
  { verb: 'gather', rows: 2e4, width: 64, size: 2e3 },
  { verb: 'propagate', op: 'mean', data: 'skewed', rows: 2e4, width: 64, size: 2e3 },
  { verb: 'cdist', op: 'euclidean', queries: 200, rows: 2e3, width: 64 },
  { verb: 'knn', op: 'cosine', queries: 50, rows: 1e4, width: 128, k: 10 },
  { verb: 'knn', op: 'euclidean', data: 'sorted', queries: 50, rows: 2e4, width: 3, k: 100 },
  { verb: 'knnGraph', op: 'euclidean', rows: 1e5, width: 3, k: 8 },
  { verb: 'factorize', dtype: 'float64', rows: 3e5, width: 1, size: 3e5 },
  { verb: 'topK', rows: 3e5, width: 1, size: 1e3, k: 10 },
  { verb: 'linear', rows: 1e4, width: 64, k: 64 },
  { verb: 'radius', op: 'euclidean', queries: 50, rows: 2e4, width: 3, k: 20 },
];

/**
 * Measures some cases in one page that is not isolated, and gives what looks their times up.
 * @param {string} name of a browser
 * @param {Spec[]} specs
 * @param {number} budgetMs
 */
async function inBrowser(name, specs, budgetMs) {
  const found = BROWSERS[name] && findBrowser(BROWSERS[name]);
  if (!found) throw new Error(`${name} is not on PATH, or not one of ${Object.keys(BROWSERS).join(', ')}`);
  const outcomes = await inFreshBrowser(
    { ...BROWSERS[name], ...found },
    'cases',
    { specs, threads: 1, budgetMs },
    false,
  );
  return async (/** @type {Spec} */ spec) => {
    const outcome = outcomes[specs.indexOf(spec)];
    if (typeof outcome === 'string') throw new Error(outcome);
    return outcome;
  };
}

/** @param {Settings} settings */
async function drawnCases(settings) {
  const { quick, only, browser } = settings;
  const specs = drawSpecs(quick ? { ...settings, maxElements: 2e4 } : settings);
  const labels = new Map(specs.map((spec, i) => [spec, `#${i} ${labelOf(spec)}`]));
  // A page cannot load the digits.
  const chosen = specs.filter(
    (spec) => only.test(String(labels.get(spec))) && !(browser && spec.data === 'mnist'),
  );
  const budgetMs = quick ? 0 : 40;
  const compare = browser ? await inBrowser(browser, chosen, budgetMs) : compareWithPlain;
  const results = await measureSelected(
    chosen,
    (spec) => String(labels.get(spec)),
    only,
    async (spec, label) => ({ label, ...(await compare(spec, budgetMs)) }),
  );
  const tableOf = (/** @type {typeof results} */ some) =>
    some
      .map((result) => ({ case: result.label, ...comparisonColumns(result) }))
      .sort((a, b) => a['speed-up'] - b['speed-up']);
  const large = tableOf(results.filter(({ work }) => work > SMALL_WORK));
  printTable(`Above ${SMALL_WORK} elements, worst first`, large);
  if (large.length) {
    const speedUps = large.map((row) => row['speed-up']);
    const slower = speedUps.filter((speedUp) => speedUp < 1).length;
    console.log(`\n${slower} of ${large.length} are slower than the plain loop.`);
    console.log(`The geometric mean of the speed-ups is ${formatted(geometricMean(speedUps))}.`);
  }
  printTable('Small calls, worst first', tableOf(results.filter(({ work }) => work <= SMALL_WORK)));
}

/** @param {Settings} settings */
async function scaling({ quick, only, seed, threads }) {
  /** @type {(spec: Spec, factor: number) => Promise<{ ms: number, plainMs: number, copyMs: number, bytes: number }>} */
  const footprint = (spec, factor) => {
    const scaled = { ...spec, rows: spec.rows * factor, size: spec.size && spec.size * factor };
    return inFreshProcess('footprint', { spec: scaled, threads, budgetMs: quick ? 0 : 100 });
  };
  const rows = await measureSelected(
    SCALED.map((spec) => ({ ...spec, seed })),
    (spec) => `scaling ${labelOf(spec)}`,
    only,
    async (spec, label) => {
      const small = await footprint(spec, quick ? 0.1 : 1);
      const large = await footprint(spec, quick ? 0.2 : 10);
      return {
        case: label,
        ms: small.ms,
        'ms at 10×': large.ms,
        '× time': large.ms / small.ms,
        '× plain': large.plainMs / small.plainMs,
        '× copy': large.copyMs / small.copyMs,
        'wasm MiB': small.bytes / 2 ** 20,
        'MiB at 10×': large.bytes / 2 ** 20,
        '× memory': large.bytes / small.bytes,
      };
    },
  );
  printTable(
    'Ten times the work, worst first',
    rows.sort((a, b) => b['× time'] - a['× time']),
  );
}

/** @param {Settings} settings */
export async function run(settings) {
  await drawnCases(settings);
  if (!settings.browser) await scaling(settings);
}
