// Pieces with few rows for each key wait to be folded together, and large merges pause.
import { describe, expect, test } from '@jest/globals';
import * as promising from 'segdist';
import { accumulate, accumulator, configure, info, scatter } from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { ENTRIES, maybeResident, withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';
import { filled } from '../support/random.js';
import * as reference from '../support/reference.js';

const nextTurn = () => new Promise(setImmediate);

describe.each(ENTRIES)('%s', (_, entry) => {
  test('any mix of pieces gives the results of scatter, whenever they are asked for', () =>
    forSeeds(25, (random) =>
      withHandles(async (hold) => {
        const op = ['sum', 'std', 'first', 'last', 'min'];
        const [width, range] = [random.pick([1, 3]), random.pick([200, 3000])];
        const totals = hold(await entry.accumulator(op));
        const all = { x: [], keys: [], mask: [] };
        const calls = [];
        let [Type, masked] = [Float64Array, false];
        for (let piece = random.int(1, 30); piece > 0; piece--) {
          if (all.x.length && random.chance(0.2)) Type = random.pick([Float64Array, Int32Array]);
          if (random.chance(0.2)) masked = !masked;
          const rows = random.pick([3, 400, 400, 400, 2000]);
          const keys = filled(Array, rows, () => random.int(1, range));
          const mask = keys.map(() => !masked || random.chance(0.7));
          const data = filled(Type, rows * width, () => random.int(-99, 99));
          const x = maybeResident(random, hold, { data, shape: [rows, width] });
          const add = random.pick([entry.accumulate, entry.accumulate, accumulate]);
          calls.push(add(totals, x, { keys, mask: masked ? mask : undefined }));
          all.x.push(...data);
          all.keys.push(...keys);
          all.mask.push(...mask);
          data.fill(0);
          if (random.chance(0.3)) await nextTurn();
          if (random.chance(0.1)) totals.result();
        }
        await Promise.all(calls);

        const copy = hold(accumulator(op));
        copy.merge(random.chance(0.5) ? totals : totals.save());
        const distinct = new Map([...new Set(all.keys)].map((key, id) => [key, id]));
        const ids = all.keys.map((key) => distinct.get(key));
        const x = { data: Float64Array.from(all.x), shape: [ids.length, width], dtype: 'float64' };
        const mask = { data: Uint8Array.from(all.mask), shape: [ids.length], dtype: 'uint8' };
        const expected = reference.scatter(x, ids, op, { mask, size: distinct.size });
        for (const { keys, values } of [totals.result(), copy.result()]) {
          expect(keys).toEqual([...distinct.keys()]);
          expect(mismatch(values, expected)).toBeUndefined();
        }
      }),
    ));
});

test('the rows that wait take memory by the keys, and it is all given back', () => {
  const before = info().memory.used;
  const totals = accumulator('sum');
  const keys = filled(Int32Array, 1000, (i) => i);
  const used = filled(Array, 200, () => {
    accumulate(totals, new Float64Array(1000), { keys });
    return info().memory.used;
  });
  expect(Math.max(...used.slice(40))).toBe(Math.max(...used.slice(0, 40)));
  totals.dispose();
  expect(info().memory.used).toBe(before);
});

test.each([3e6, 1e7])('what fitted in a maxMemory of %i can be read within it', (room) =>
  withHandles((hold) => {
    const totals = hold(accumulator('std'));
    let pieces = 0;
    configure({ maxMemory: info().memory.used + room });
    try {
      for (; pieces < room / 250_000; pieces++) {
        accumulate(totals, new Float64Array(1000), {
          keys: filled(Int32Array, 1000, (i) => 1000 * pieces + i),
        });
      }
      expect(totals.result().keys).toHaveLength(1000 * pieces);
    } finally {
      configure({ maxMemory: Infinity });
    }
  }),
);

test('a value that is an error fails its own call, though the piece would wait', () =>
  withHandles((hold) => {
    const totals = hold(accumulator('var'));
    const keys = filled(Int32Array, 500, (i) => i);
    const huge = new BigInt64Array(500).fill(2n ** 60n);
    expect(() => accumulate(totals, huge, { keys })).toThrow('x[0]');
    expect(() => accumulate(totals, keys, { keys, mask: huge })).toThrow('mask[0]');
    expect(() => accumulate(totals, keys, { keys, weights: keys.map(() => -1) })).toThrow('weights[0]');
    expect(totals.result().keys).toEqual([]);
  }));

test.each([
  ['folds the backlog', 17],
  ['merges its own summaries', 0],
])('a result has whole pieces only, at any pause of a call that %s', (_, waiting) =>
  withHandles(async (hold) => {
    const keys = filled(Int32Array, 40_000, (i) => i);
    const ones = new Float32Array(keys.length).fill(1);
    let pauses = 0;
    for (let isPending = true; isPending; pauses++) {
      const totals = hold(accumulator('sum'));
      for (let i = 0; i < waiting - 1; i++) accumulate(totals, ones, { keys });
      const call = promising.accumulate(totals, ones, { keys, weights: waiting ? undefined : ones });
      call.then(() => (isPending = false));
      for (let i = 0; i < 2 ** pauses - 1 && isPending; i++) await nextTurn();
      const wasPending = isPending;
      expect(new Set(totals.result().values.data).size).toBeLessThan(2);
      await call;
      expect(totals.result().values).toEqual(
        scatter(
          ones.map(() => waiting || 1),
          keys,
        ),
      );
      isPending = wasPending;
    }
    expect(pauses).toBeGreaterThan(1);
  }),
);
