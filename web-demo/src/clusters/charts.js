// The charts of the Clusters view.
import * as Plot from '@observablehq/plot';
import { themeColor } from '../page/dom.js';
import { rounded } from '../page/format.js';

/** Letters, since a number would read as a digit's label. @param {number} cluster */
export const clusterName = (cluster) => String.fromCharCode('A'.charCodeAt(0) + cluster);

/**
 * @param {ArrayLike<number>} distances k × k
 * @param {number} k
 */
export function heatMap(distances, k) {
  const cells = Array.from(distances, (distance, i) => ({
    row: clusterName(Math.floor(i / k)),
    column: clusterName(i % k),
    distance,
  }));
  return Plot.plot({
    ariaLabel: 'Heat map of the Jensen–Shannon distances between the cluster means',
    width: 320,
    height: 270,
    marginTop: 20,
    marginLeft: 20,
    marginRight: 0,
    marginBottom: 0,
    padding: 0.08,
    x: { axis: 'top', label: null, tickSize: 0 },
    y: { label: null, tickSize: 0 },
    color: {
      scheme: 'magma',
      reverse: true,
      legend: true,
      width: 320,
      marginLeft: 20,
      marginRight: 12,
      ticks: 5,
    },
    marks: [
      Plot.cell(cells, {
        x: 'column',
        y: 'row',
        // The diagonal's zeros would take up half of the colour scale.
        fill: ({ row, column, distance }) => (row === column ? null : distance),
        title: ({ row, column, distance }) => `${row} to ${column}: ${rounded(distance)}`,
        r: 2,
      }),
    ],
  });
}

/** @param {{ iteration: number, moved: number }[]} history */
export function convergenceChart(history) {
  const channels = { x: 'iteration', y: 'moved' };
  const accent = themeColor('accent');
  return Plot.plot({
    ariaLabel: 'Digits that changed cluster, by iteration',
    width: 320,
    height: 270,
    marginLeft: 48,
    x: { label: 'Iteration', domain: [1, Math.max(20, history.length)], ticks: 5 },
    y: {
      label: null,
      type: 'symlog',
      domain: [0, history[0].moved],
      ticks: [0, 10, 100, 1e3, 1e4],
      grid: true,
    },
    marks: [
      Plot.areaY(history, { ...channels, fill: accent, fillOpacity: 0.12 }),
      Plot.lineY(history, { ...channels, stroke: accent }),
      Plot.dot(history.slice(-1), { ...channels, fill: accent }),
    ],
  });
}
