import { tableFromIPC } from '@uwdata/flechette';
import { factorize, scatter } from 'segdist';

// The columns are views of the downloaded bytes.
/** @param {ArrayBuffer | Uint8Array} bytes */
export function open(bytes) {
  return tableFromIPC(bytes);
}

// SELECT keys, count(delay), avg(delay),
//   median(delay), stddev_pop(delay)
// FROM flights GROUP BY keys ORDER BY keys
/**
 * @param {import('@uwdata/flechette').Table} flights
 * @param {string[]} names
 * @param {AbortSignal} [signal]
 */
export async function groupBy(flights, names, signal) {
  const start = performance.now();
  // Each distinct row of keys gets a number.
  const { index, keys } = factorize(flights.select(names), {
    sort: true,
  });
  const numbered = performance.now();

  // Result i belongs to key i.
  const stats = await scatter(
    flights.getChild('delay'),
    index,
    ['count', 'mean', 'median', 'std'],
    { signal },
  );
  const end = performance.now();
  return { keys, stats, ms: [numbered - start, end - start] };
}
