// The table of the groups with the highest value of a statistic.
import { element, fill } from '../page/dom.js';
import { isLargeEnough, nameOf, STATISTICS } from './fields.js';

/** @import { Group, Statistic } from './fields.js' */

const LISTED = 5;

/**
 * @param {Group[]} groups
 * @param {string[]} names the key columns
 * @param {Statistic} statistic
 * @returns {string} the first row, in words
 */
export function showTopGroups(groups, names, statistic) {
  const columns = /** @type {Statistic[]} */ (Object.keys(STATISTICS));
  const top = groups
    .filter(isLargeEnough)
    .sort((a, b) => b[statistic] - a[statistic])
    .slice(0, LISTED);
  const headings = ['Group', ...columns.map((column) => STATISTICS[column].heading)];
  const rows = top.map((group) =>
    element(
      'tr',
      {},
      element('th', { scope: 'row' }, nameOf(group, names)),
      ...columns.map((column) => element('td', {}, STATISTICS[column].format(group[column]))),
    ),
  );
  const { name, format } = STATISTICS[statistic];
  fill('ranked-by', `Highest ${name}`);
  fill('columns', ...headings.map((heading) => element('th', { scope: 'col' }, heading)));
  fill('top-groups', ...rows);
  return `Highest ${name}: ${nameOf(top[0], names)}, ${format(top[0][statistic])}.`;
}
