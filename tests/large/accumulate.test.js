import { expect, test } from '@jest/globals';
import { node } from '../support/examples.js';

// It runs in a process of its own, so that the peak is its own. maxRSS would be the parent's.
const PROGRAM = `
  import { accumulate, accumulator, info } from 'segdist';
  const ROWS = 250_000;
  const keys = new Int32Array(ROWS).map((_, row) => row % 1000);
  const x = new Float64Array(ROWS);
  const totals = await accumulator(['count', 'mean', 'var']);
  let peak = 0;
  for (let piece = 0; piece < 2500; piece++) {
    await accumulate(totals, x.fill(1e6 + piece), { keys });
    peak = Math.max(peak, process.memoryUsage.rss());
  }
  const { count, mean, var: variance } = totals.result().values;
  console.log(JSON.stringify([count.data[999], mean.data[999], variance.data[999], peak, info().memory.reserved]));
`;

test('5 GB in pieces reduce in under 100 MB', async () => {
  const [count, mean, variance, peak, wasm] = JSON.parse(
    await node('--input-type=module', '--eval', PROGRAM),
  );
  expect(count).toBe(2500 * 250);
  expect(Math.abs(mean / (1e6 + 1249.5) - 1)).toBeLessThan(1e-13);
  expect(Math.abs(variance / ((2500 ** 2 - 1) / 12) - 1)).toBeLessThan(1e-10);
  expect(wasm).toBeLessThan(30e6);
  expect(peak).toBeLessThan(100e6);
});
