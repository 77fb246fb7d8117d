// What the flights can be grouped by, and what is worked out for each group.
import { whole } from '../page/format.js';

/**
 * @typedef {string | number} Key
 * @typedef {keyof typeof STATISTICS} Statistic
 * @typedef {{ keys: Key[] } & Record<Statistic, number>} Group
 */

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const WEEKDAYS = 'Mon Tue Wed Thu Fri Sat Sun'.split(' ');

/** How each key column's values are written. @type {Record<string, (key: Key) => string>} */
export const KEYS = {
  weekday: (day) => WEEKDAYS[Number(day)],
  hour: (hour) => `${String(hour).padStart(2, '0')}:00`,
  month: (month) => MONTHS[Number(month)],
  origin: String,
  destination: String,
};

/** @param {number} value */
const minutes = (value) => value.toFixed(1);

export const STATISTICS = {
  mean: { heading: 'Mean', name: 'mean delay', format: minutes },
  median: { heading: 'Median', name: 'median delay', format: minutes },
  std: { heading: 'SD', name: 'standard deviation', format: minutes },
  count: { heading: 'Flights', name: 'number of flights', format: whole },
};

/** A smaller group's statistics say little, and would stretch the chart's scale. */
const FEWEST_FLIGHTS = 100;

/** @param {{ count: number }} group */
export const isLargeEnough = ({ count }) => count >= FEWEST_FLIGHTS;

/**
 * @param {Group} group
 * @param {string[]} names its key columns
 */
export function nameOf({ keys }, names) {
  return keys.map((key, i) => KEYS[names[i]](key)).join(' · ');
}
