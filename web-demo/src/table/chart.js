// The chart of the Table view: bars for one key, and a heat map for two.
import * as Plot from '@observablehq/plot';
import { themeColor } from '../page/dom.js';
import { isLargeEnough, KEYS, nameOf, STATISTICS } from './fields.js';

/** @import { Group, Key, Statistic } from './fields.js' */

const MOST_AIRPORTS = 20;
const MARGIN = 42;
/** The room that a key's label takes along the horizontal axis: level, and upright. */
const LABEL = { width: 38, height: 13 };

/**
 * An axis with every month, day or hour, or with the busiest airports.
 * @param {Group[]} groups
 * @param {number} column
 * @param {number} room how many labels fit
 */
function axisOf(groups, column, room) {
  /** @type {Map<Key, number>} */
  const flights = new Map();
  for (const { keys, count } of groups) flights.set(keys[column], (flights.get(keys[column]) ?? 0) + count);
  const areAirports = typeof groups[0].keys[column] === 'string';
  const domain = Array.from(flights, ([key, count]) => ({ key, count }))
    .filter(isLargeEnough)
    .sort((a, b) => b.count - a.count)
    .slice(0, areAirports ? Math.min(room, MOST_AIRPORTS) : undefined)
    .map(({ key }) => key)
    .sort((a, b) => (a < b ? -1 : 1));
  const ticks = domain.filter((_, i) => i % Math.ceil(domain.length / room) === 0);
  return { type: /** @type {const} */ ('band'), domain, ticks, label: null, tickSize: 0 };
}

/**
 * @param {Group[]} groups
 * @param {string[]} names the key columns
 * @param {Statistic} statistic
 * @param {number} width
 */
export function groupChart(groups, names, statistic, width) {
  const { name, format } = STATISTICS[statistic];
  // The last key runs across.
  const roomAcross = Math.floor((width - MARGIN) / LABEL.height);
  const axes = names.map((key, column) => ({
    ...axisOf(groups, column, column === names.length - 1 ? roomAcross : Number.MAX_SAFE_INTEGER),
    tickFormat: KEYS[key],
  }));
  const [across, down] = axes.toReversed();
  const shown = groups
    .filter(isLargeEnough)
    .filter(({ keys }) => keys.every((key, column) => axes[column].domain.includes(key)));
  const isCrowded = (width - MARGIN) / across.domain.length < LABEL.width;
  const frame = {
    ariaLabel: `Chart of the ${name} by ${names.join(' and ')}`,
    width,
    marginLeft: MARGIN,
    marginRight: 0,
    marginBottom: isCrowded ? 42 : 24,
    x: { ...across, tickRotate: isCrowded ? -90 : 0 },
  };
  const channels = {
    x: (/** @type {Group} */ { keys }) => keys.at(-1),
    title: (/** @type {Group} */ group) => `${nameOf(group, names)}: ${format(group[statistic])}`,
  };
  const scale = statistic === 'count' ? { label: name, tickFormat: '~s' } : { label: `${name}, in minutes` };

  if (!down) {
    return Plot.plot({
      ...frame,
      height: 300,
      marginTop: 28,
      y: { ...scale, grid: true, nice: true },
      marks: [Plot.barY(shown, { ...channels, y: statistic, fill: themeColor('accent') }), Plot.ruleY([0])],
    });
  }
  return Plot.plot({
    ...frame,
    height: frame.marginBottom + Math.max(210, 16 * down.domain.length),
    marginTop: 0,
    padding: 0.06,
    y: down,
    // A few late nights would leave a linear scale's other cells all alike.
    color: {
      ...scale,
      type: 'sqrt',
      scheme: 'viridis',
      legend: true,
      width,
      marginLeft: MARGIN,
      marginRight: 12,
      ticks: 5,
    },
    marks: [Plot.cell(shown, { ...channels, y: ({ keys }) => keys[0], fill: statistic, r: 2 })],
  });
}
