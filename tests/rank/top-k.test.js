import { describe, expect, test } from '@jest/globals';
import * as promising from 'segdist';
import { groups, info, topK } from 'segdist/sync';
import { bitMismatch, mismatch } from '../support/compare.js';
import { maybeResident } from '../support/entries.js';
import { checkCases } from '../support/property.js';
import { createRandom, filled } from '../support/random.js';
import * as samples from '../support/samples.js';
import { numbersOf, realOf, sizeOf } from '../support/tensors.js';
import { withThreads } from '../support/threads.js';

/** By a stable sort of each column of each group. */
function reference(x, k, { axis, ids, size = 1, smallest }) {
  const numbers = numbersOf(x);
  const [before, rows, after] = [x.shape.slice(0, axis), x.shape[axis], x.shape.slice(axis + 1)];
  const shape = [...before, ...(ids ? [size, k] : [k]), ...after];
  const width = sizeOf(after);
  const values = new Float64Array(sizeOf(shape)).fill(NaN);
  const indices = new Int32Array(sizeOf(shape)).fill(-1);
  const members = Array.from({ length: size }, () => []);
  for (let row = 0; row < rows; row++) members[ids ? ids[row] : 0]?.push(row);
  for (let outer = 0; outer < sizeOf(before); outer++) {
    for (let column = 0; column < width; column++) {
      const at = (row) => numbers[(outer * rows + row) * width + column];
      members.forEach((rowsOfGroup, group) => {
        const ranked = rowsOfGroup.filter((row) => at(row) === at(row));
        ranked.sort((a, b) => ((at(a) < at(b)) - (at(a) > at(b))) * (smallest ? -1 : 1));
        ranked.slice(0, k).forEach((row, rank) => {
          const place = ((outer * size + group) * k + rank) * width + column;
          [values[place], indices[place]] = [at(row), row];
        });
      });
    }
  }
  return {
    values: { dtype: realOf(x.dtype), shape, data: values },
    indices: { dtype: 'int32', shape, data: indices },
  };
}

function randomCase(random, budget, hold) {
  const after = random.chance(0.5) ? [] : [samples.randomWidth(random, budget / 4)];
  const before = random.chance(0.5) ? [] : [samples.randomCount(random, random.pick([3, 40]))];
  const rows = samples.randomCount(random, Math.ceil(budget / (sizeOf([...before, ...after]) || 1)));
  const x = samples.randomValues(random, samples.randomRealDtype(random), [...before, rows, ...after]);
  const options = { axis: before.length, smallest: random.chance(0.5) };
  const size = random.chance(0.5) ? 1 + samples.randomCount(random, rows >> 2) : undefined;
  const k = samples.randomCount(random, random.pick([4, 40, Math.ceil((1.2 * rows) / (size ?? 1))]));
  const ids = size && filled(Int32Array, rows, () => random.int(-1, size - 1));
  const grouped = size && { index: maybeResident(random, hold, ids), size, ignoreIndex: -1 };
  if (size && random.chance(0.3)) grouped.index = hold(groups(ids, { size, ignoreIndex: -1 }));
  return {
    verb: 'topK',
    args: [maybeResident(random, hold, x), k, { ...options, ...grouped }],
    expected: () => reference(x, k, { ...options, ids, size }),
  };
}

const arrays = ({ values, indices }) => [values.toArray(), indices.toArray()];

test.each([
  [60, 400],
  [3000, 300],
  [40_000, 40],
])('agrees with a stable sort on about %i values', (budget, runs) => checkCases(randomCase, budget, runs));

test.each([
  ['a k that is sorted in parts', [30_000], 21_000, 0],
  ['columns that are cut into tiles', [2, 6, 4100], 2, 1],
  ['more slices than one task takes', [4000, 5], 2, 1],
])('handles %s, with the same bits on any number of threads', async (_, shape, k, axis) => {
  const random = createRandom(k);
  const x = { dtype: 'float32', shape, data: filled(Float32Array, sizeOf(shape), () => random.int(0, 9999)) };
  const result = await withThreads(1, () => topK(x, k, { axis }));
  expect(mismatch(result, reference(x, k, { axis }))).toBeUndefined();
  expect(bitMismatch(await promising.topK(x, k, { axis }), result)).toBeUndefined();
});

test("gives PyTorch's topk, and pandas' nlargest within groups", () => {
  const x = [
    [1, 9, 4, 7],
    [8, 2, 6, 3],
  ];
  expect(arrays(topK(x, 2))).toEqual([[[9, 7], [8, 6]], [[1, 3], [0, 2]]]); // prettier-ignore
  expect(arrays(topK(x, 1, { axis: 0, smallest: true }))).toEqual([[[1, 2, 4, 3]], [[0, 1, 0, 1]]]);
  const { values, indices } = topK([5, null, 7, 5, 1, 5], 2, { index: [0, 1, 0, 0, 1, 0], size: 3 });
  expect([...values.data]).toEqual([7, 5, 1, NaN, NaN, NaN]);
  expect([...indices.data]).toEqual([2, 0, 4, -1, -1, -1]);
});

describe.each([Float32Array, Float64Array])('in a %p', (Type) => {
  test.each([0, -0, Infinity, -Infinity])('the first of many %p wins, and keeps its sign', (value) => {
    const x = new Type(100).fill(value === 0 ? -value : value).fill(value, 0, 2);
    for (const smallest of [false, true]) {
      expect(arrays(topK(x, 2, { smallest }))).toEqual([Array(2).fill(value), [0, 1]]);
    }
  });

  test.each([70, 300])('a rising run gives its last %i, with ties and NaN among them', (k) => {
    for (const gap of [1e9, 97]) {
      const data = filled(Type, 20_000, (i) => (i % gap === 96 ? NaN : Math.floor(i / 3)));
      const x = { data, shape: [data.length], dtype: Type === Float32Array ? 'float32' : 'float64' };
      expect(mismatch(topK(x, k), reference(x, k, { axis: 0 }))).toBeUndefined();
    }
  });

  test('the least step beyond a tie is seen', () => {
    const x = new Type(100);
    x[99] = Type === Float32Array ? 2 ** -149 : Number.MIN_VALUE;
    expect(topK(x, 1).indices.data[0]).toBe(99);
  });
});

test('keep gives Residents', () => {
  const { values, indices } = topK([3, 5], 1, { keep: true });
  expect(arrays({ values: values.download(), indices: indices.download() })).toEqual([[5], [1]]);
  values.dispose();
  indices.dispose();
});

test.each([
  [[[1], -1], RangeError, 'k is -1'],
  [[[1]], TypeError, 'k is undefined'],
  [[5, 1], RangeError, 'x has no axes'],
  [[{ data: new Float32Array(2), shape: [1], dtype: 'complex64' }, 1], TypeError, 'must be real'],
  [[[1], 1, { size: 2 }], TypeError, 'size goes with index'],
  [[[1], 1, { index: [0, 0] }], RangeError, 'index has length 2'],
  [[[1, 2], 1, { index: [0, 2], size: 2 }], RangeError, 'index[1] is 2, but size is 2'],
  [[[1, 2], 0, { index: [0, 2], size: 2 }], RangeError, 'index[1] is 2, but size is 2'],
  [[[1], 1, { out: new Float64Array(1) }], TypeError, 'out takes a single result'],
])('refuses %j', (args, type, message) => {
  const { used } = info().memory;
  expect(() => topK(...args)).toThrow(message);
  expect(() => topK(...args)).toThrow(expect.objectContaining({ name: type.name }));
  expect(info().memory.used).toBe(used);
});
