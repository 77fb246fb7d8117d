// What the Table view should find, worked out from the Parquet file without Arrow or segdist.
import { readFlights } from '../../scripts/data/flights.js';

/** @type {Record<string, any[]>} */
const flights = await readFlights();

/** @param {number[]} delays */
function statisticsOf(delays) {
  const count = delays.length;
  const mean = delays.reduce((sum, delay) => sum + delay, 0) / count;
  const variance = delays.reduce((sum, delay) => sum + (delay - mean) ** 2, 0) / count;
  const sorted = Int32Array.from(delays).sort();
  const median = (sorted[Math.floor((count - 1) / 2)] + sorted[Math.floor(count / 2)]) / 2;
  return { count, mean, median, std: Math.sqrt(variance) };
}

/**
 * The statistics of each group, by its keys with a comma between.
 * @param {string[]} names
 */
export function plainGroupBy(names) {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  flights.delay.forEach((delay, row) => {
    const key = String(names.map((name) => flights[name][row]));
    const delays = groups.get(key);
    if (delays) delays.push(delay);
    else groups.set(key, [delay]);
  });
  return new Map(Array.from(groups, ([key, delays]) => [key, statisticsOf(delays)]));
}
