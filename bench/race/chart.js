// The race as a bar chart.
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';

// Middle tones on no background, for light and dark pages alike.
const INK = '#7a828e';
const AHEAD = '#2f81f7';
const BEHIND = '#d9772b';
const PANELS = { e2e: 'From typed arrays', resident: 'Data already in wasm memory' };

/**
 * @param {{ row: string, mode: 'e2e' | 'resident', speedUp: number, peer: string }[]} results
 * @param {string} caption
 * @returns {string} an SVG file
 */
export function drawChart(results, caption) {
  const rows = [...new Set(results.map(({ row }) => row))];
  const speedUps = results.map(({ speedUp }) => speedUp);
  const lowest = Math.min(1, ...speedUps);
  const highest = Math.max(2, ...speedUps);
  const place = { y: 'row', fx: (/** @type {(typeof results)[0]} */ { mode }) => PANELS[mode] };
  const svg = Plot.plot({
    document: parseHTML('<html></html>').document,
    ariaLabel: 'The speed of segdist over that of the fastest other library, by workload',
    width: 860,
    height: 22 * rows.length + 100,
    marginLeft: 140,
    marginBottom: 64,
    fx: { domain: Object.values(PANELS), label: null },
    y: { domain: rows, label: null, tickSize: 0 },
    x: {
      type: 'log',
      base: 2,
      // The right end leaves room for the labels.
      domain: [lowest / 1.1, highest * (highest / lowest) ** 0.4],
      ticks: [0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32].filter((tick) => tick >= lowest && tick <= 2 * highest),
      tickFormat: (tick) => `${tick}×`,
      label: 'Speed-up over the fastest peer (log scale)',
      labelAnchor: 'center',
      labelArrow: false,
      labelOffset: 36,
      grid: true,
    },
    marks: [
      Plot.barX(results, {
        ...place,
        x1: 1,
        x2: 'speedUp',
        fill: ({ speedUp }) => (speedUp >= 1 ? AHEAD : BEHIND),
        insetTop: 2,
        insetBottom: 2,
      }),
      Plot.ruleX([1]),
      Plot.text(results, {
        ...place,
        x: ({ speedUp }) => Math.max(1, speedUp),
        text: ({ speedUp, peer }) => `${speedUp.toFixed(speedUp < 1 ? 2 : 1)}× ${peer}`,
        textAnchor: 'start',
        dx: 5,
      }),
      Plot.text([caption], {
        fx: () => PANELS.e2e,
        frameAnchor: 'bottom-left',
        dx: -130,
        dy: 58,
        fontSize: 11,
      }),
    ],
  });
  svg.setAttribute('color', INK);
  svg.setAttribute('font-size', '12');
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  return `${svg.outerHTML}\n`;
}
