// Table: the delays of three million flights, grouped by one or two keys.
import { loadFlights } from '../data.js';
import { announcer } from '../page/announcer.js';
import { byId, fill } from '../page/dom.js';
import { counted, duration, whole } from '../page/format.js';
import { showListing } from '../page/listing.js';
import { nextFrame, restartable } from '../page/tasks.js';
import { groupChart } from './chart.js';
import { KEYS, STATISTICS } from './fields.js';
import { groupBy, open } from './group-by.js';
import source from './group-by.js?raw';
import { showTopGroups } from './top-groups.js';

/** @import { Group, Key, Statistic } from './fields.js' */

/**
 * @param {Awaited<ReturnType<typeof groupBy>>} result
 * @param {string[]} names
 * @returns {Group[]}
 */
function groupsOf({ keys, stats }, names) {
  return Array.from(stats.count.data, (count, i) => ({
    keys: names.map((name) => /** @type {Key} */ (keys[name][i])),
    count,
    mean: stats.mean.data[i],
    median: stats.median.data[i],
    std: stats.std.data[i],
  }));
}

/** @param {AbortSignal} leaving */
export async function start(leaving) {
  showListing('code', source);
  const keyChoices = ['first-key', 'second-key'].map((id) => byId(id, HTMLSelectElement));
  for (const choice of keyChoices) choice.append(...Object.keys(KEYS).map((name) => new Option(name)));
  keyChoices[0].value = 'origin';
  keyChoices[1].value = 'hour';
  const statisticChoice = byId('statistic', HTMLSelectElement);
  statisticChoice.append(...Object.entries(STATISTICS).map(([value, { name }]) => new Option(name, value)));
  const chart = byId('chart', HTMLElement);
  const flights = open(await loadFlights());
  leaving.throwIfAborted();
  const announce = announcer(leaving);

  /** @type {{ names: string[], groups: Group[], summary: string } | undefined} */
  let shown;
  let drawnWidth = 0;
  const statistic = () => /** @type {Statistic} */ (statisticChoice.value);
  const drawChart = () => {
    drawnWidth = chart.clientWidth;
    if (shown) chart.replaceChildren(groupChart(shown.groups, shown.names, statistic(), drawnWidth));
  };
  const show = () => {
    if (!shown) return;
    drawChart();
    announce(`${shown.summary} ${showTopGroups(shown.groups, shown.names, statistic())}`);
  };

  const group = restartable(async (signal) => {
    // `factorize` holds the page's thread, so a held key's presses go first.
    await nextFrame(signal);
    const names = [...new Set(keyChoices.map(({ value }) => value).filter(Boolean))];
    const result = await groupBy(flights, names, signal);
    signal.throwIfAborted();
    const groups = groupsOf(result, names);
    const [numbering, total] = result.ms.map(duration);
    fill('factorize-time', numbering);
    fill('group-time', total);
    fill('groups', whole(groups.length));
    shown = {
      names,
      groups,
      summary: `${counted(groups.length, 'group')} by ${names.join(' and ')}, in ${total}.`,
    };
    show();
  }, leaving);

  // Drawing changes the chart's height, which an observer may not do in its own turn.
  const redraw = restartable(async (signal) => {
    await nextFrame(signal);
    drawChart();
  }, leaving);
  const resizing = new ResizeObserver(() => chart.clientWidth !== drawnWidth && redraw());
  resizing.observe(chart);
  leaving.addEventListener('abort', () => resizing.disconnect());

  for (const choice of keyChoices) choice.onchange = group;
  statisticChoice.onchange = show;
  group();
}
