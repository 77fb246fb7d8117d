// The manual's charts.
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';

// Middle tones on no background, for light and dark pages alike.
const INK = '#7a828e';
const OURS = '#2f81f7';
const THEIRS = '#d9772b';

/**
 * @param {string} name of the file
 * @param {boolean} publishes whether to replace the manual's chart
 * @param {Plot.PlotOptions} options
 */
function save(name, publishes, options) {
  const svg = Plot.plot({ document: parseHTML('<html></html>').document, width: 860, ...options });
  svg.setAttribute('color', INK);
  svg.setAttribute('font-size', '12');
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  const path = publishes
    ? fileURLToPath(new URL(`../../docs/${name}`, import.meta.url))
    : join(tmpdir(), name);
  writeFileSync(path, `${svg.outerHTML}\n`);
  console.log(`\nChart: ${path}`);
}

/**
 * @param {{ job: string, speedUp: number, peer: string }[]} results
 * @param {boolean} publishes
 */
export function drawJobs(results, publishes) {
  const speedUps = results.map(({ speedUp }) => speedUp);
  const [lowest, highest] = [Math.min(1, ...speedUps), Math.max(2, ...speedUps)];
  save('jobs.svg', publishes, {
    ariaLabel: 'The speed of segdist over that of the fastest other library, by job',
    height: 22 * results.length + 70,
    marginLeft: 240,
    marginBottom: 44,
    y: { domain: results.map(({ job }) => job), label: null, tickSize: 0 },
    x: {
      type: 'log',
      base: 2,
      // The right end leaves room for the labels.
      domain: [lowest / 1.05, highest * (highest / lowest) ** 0.45],
      ticks: [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128].filter((tick) => tick >= lowest && tick <= 2 * highest),
      tickFormat: (tick) => `${tick}×`,
      label: 'Speed-up over the fastest peer, on one thread (log scale)',
      labelAnchor: 'center',
      labelArrow: false,
      grid: true,
    },
    marks: [
      Plot.barX(results, {
        y: 'job',
        x1: 1,
        x2: 'speedUp',
        fill: ({ speedUp }) => (speedUp >= 1 ? OURS : THEIRS),
        insetTop: 2,
        insetBottom: 2,
      }),
      Plot.ruleX([1]),
      Plot.text(results, {
        y: 'job',
        x: ({ speedUp }) => Math.max(1, speedUp),
        text: ({ speedUp, peer }) => `${speedUp.toPrecision(2)}× ${peer}`,
        textAnchor: 'start',
        dx: 5,
      }),
    ],
  });
}

/** @param {{ library: string, recall: number, ms: number }[]} curve */
export function drawRecall(curve) {
  const place = { x: 'recall', y: 'ms', z: 'library' };
  const colour = (/** @type {(typeof curve)[0]} */ { library }) => (library === 'segdist' ? OURS : THEIRS);
  save('recall.svg', true, {
    ariaLabel: 'The time of one query against its recall, for segdist and hnswlib',
    height: 340,
    marginRight: 110,
    marginBottom: 44,
    x: { label: 'Recall of the 10 nearest', labelAnchor: 'center', labelArrow: false, grid: true },
    y: { type: 'log', label: 'ms a query (log scale)', labelArrow: false, tickFormat: '~g', grid: true },
    marks: [
      Plot.line(curve, { ...place, stroke: colour, marker: true }),
      Plot.text(
        curve,
        Plot.selectLast({ ...place, text: 'library', fill: colour, textAnchor: 'start', dx: 8 }),
      ),
    ],
  });
}
