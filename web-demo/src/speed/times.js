// The chart of the Speed view. Its bars are plain elements, so they follow the page's width.
import { element, fill } from '../page/dom.js';
import { duration } from '../page/format.js';

/**
 * @param {{ name: string }[]} contenders
 * @param {{ ms: number }[]} timings of those that have finished
 */
export function showTimes(contenders, timings) {
  const times = timings.map(({ ms }) => ms);
  const rows = contenders.map(({ name }, i) => {
    const finished = i < times.length;
    const bar = element('div', { className: 'bar' });
    bar.style.width = finished ? `${(100 * times[i]) / Math.max(...times)}%` : '0';
    return element('li', {}, name, element('b', {}, finished ? duration(times[i]) : '–'), bar);
  });
  fill('times', ...rows);
}
