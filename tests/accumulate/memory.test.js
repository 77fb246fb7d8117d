import { expect, test } from '@jest/globals';
import { accumulate, accumulator, configure, info } from 'segdist/sync';
import { filled } from '../support/random.js';

test('memory follows the keys, and is all given back', () => {
  const before = info().memory.used;
  const totals = accumulator('var');
  const add = () =>
    accumulate(totals, new Float64Array(1000), { keys: filled(Int32Array, 1000, (i) => i % 50) });
  add();
  add();
  const steady = info().memory.used;
  for (let piece = 0; piece < 50; piece++) add();
  expect(info().memory.used).toBe(steady);
  totals.dispose();
  expect(info().memory.used).toBe(before);
  expect(() => totals.result()).toThrow('has been disposed');
});

test('a call that runs out of memory at any point has no effect', () => {
  const totals = accumulator();
  const add = (first) =>
    accumulate(totals, new Float64Array(5000).fill(1), {
      keys: filled(Int32Array, 5000, (i) => first + i),
    });
  add(0);
  const before = totals.save();
  let failures = 0;
  for (let maxMemory = info().memory.used, isDone = false; !isDone; maxMemory += 60_000) {
    configure({ maxMemory });
    try {
      add(2500);
      isDone = true;
    } catch (error) {
      expect(error.message).toContain('maxMemory');
      failures++;
    } finally {
      configure({ maxMemory: Infinity });
    }
    if (!isDone) expect(Buffer.from(totals.save()).equals(before)).toBe(true);
  }
  expect(failures).toBeGreaterThan(0);
  const { keys, values } = totals.result();
  expect(keys).toEqual(filled(Array, 7500, (i) => i));
  expect(values.toArray()).toEqual(keys.map((key) => (key >= 2500 && key < 5000 ? 2 : 1)));
  totals.dispose();
});
