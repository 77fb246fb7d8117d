// Weights, masks, lists of q, and the reducers that take the first and the last value.
import { readFileSync } from 'node:fs';
import * as segdist from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { forSeeds } from '../support/property.js';
import { filled } from '../support/random.js';
import * as reference from '../support/reference.js';
import { tensorOf } from '../support/tensors.js';

const { graph, mean, pool, reduce, scatter, segment, sum, variance } = segdist;
const CASES = JSON.parse(readFileSync(new URL('support/expected.json', import.meta.url), 'utf8'));
const ones = (...shape) => tensorOf('float64', shape, () => 1);

test.each(CASES)('$verb agrees with $source', ({ verb, args, want }) => {
  const near = (value) =>
    Array.isArray(value) ? value.map(near) : value === null ? NaN : expect.closeTo(value, 11);
  expect(segdist[verb](...args).toArray()).toEqual(near(want));
});

describe.each(['weights', 'mask'])('%s in an axis reduction', (name) => {
  const x = tensorOf('float64', [2, 2, 2], (i) => 2 ** i);

  test.each([
    [0, [16, 32, 64, 128]],
    [1, [4, 8, 64, 128]],
    [-1, [2, 8, 32, 128]],
  ])('run along axis %i if they are a vector', (axis, want) => {
    expect([...sum(x, { axis, [name]: [0, 1] }).data]).toEqual(want);
  });

  test('otherwise match the leading axes', () => {
    expect(sum(x, { [name]: [0, 1] }).toArray()).toBe(240);
    expect([
      ...sum(x, {
        axis: 1,
        [name]: [
          [1, 0],
          [0, 1],
        ],
      }).data,
    ]).toEqual([1, 2, 64, 128]);
  });

  test.each([
    ['miss the reduced axis', [2, 3], 1, [2], /must have shape \[3\], or that of the leading axes/],
    ['stop short of a reduced axis', [2, 3, 4], 2, [2, 3], /as far as a reduced one/],
    ['match only the last axes', [2, 3, 4], [1, 2], [3, 4], /leading axes/],
    ['could lie along either', [3, 3, 3], [1, 2], [3, 3], /fits both/],
    ['could be transposed', [3, 3, 2], [1, 0], [3, 3], /fits both/],
  ])('are refused if they %s', (_, shape, axis, own, message) => {
    expect(() => sum(ones(...shape), { axis, [name]: ones(...own) })).toThrow(message);
  });
});

test('a negative weight is named, for a variance alone', () => {
  expect(() => variance([1, 2, 3], { weights: [1, -2, 1] })).toThrow(/weights\[1\] is -2, but var and std/);
  const edges = { from: 'n', to: 'n', source: [0, 0], target: [0, 0] };
  const g = graph({ nodeSets: { n: { size: 1 } }, edgeSets: { a: edges, b: edges } });
  const options = {
    edgeSet: ['a', 'b'],
    value: [
      [1, 2],
      [3, 4],
    ],
    weights: [
      [1, 1],
      [-1, 1],
    ],
  };
  expect(() => pool(g, 'target', 'std', options)).toThrow(/weights\[1\]\[0\] is -1/);
  expect(pool(g, 'target', 'mean', options).toArray()).toEqual([2]);
  g.dispose();
});

test('a weighted variance divides by the weight less the correction, and no weight is an empty group', () => {
  const options = { weights: [0.5, 0.25, 0, 2, 2], correction: 1 };
  expect(segment([1, 2, NaN, 1, 4], [0, 2, 3, 5], 'var', options).toArray()).toEqual([NaN, 0, 3]);
});

test('a flag too small for float32 is true', () => {
  const x = tensorOf('float32', [2, 2], (i) => i + 1);
  const mask = tensorOf('float64', [2, 2], (i) => [1e-300, NaN, -1e-60, 1][i]);
  expect(sum(x, { axis: 0, mask }).toArray()).toEqual([4, 4]);
});

test('a group that is masked away is empty, and a NaN that is kept still counts', () => {
  const options = { mask: [false, true, true, null] };
  const results = scatter([1, NaN, 3, NaN], [0, 1, 2, 2], ['count', 'max', 'argmax', 'first'], options);
  expect(Object.values(results).map((result) => result.toArray())).toEqual([
    [0, 1, 1],
    [0, NaN, 3],
    [-1, 1, 2],
    [0, NaN, 3],
  ]);
  expect(mean([1], { mask: [0] }).toArray()).toBeNaN();
});

test.each([
  [
    'a row',
    [
      [1, 1],
      [0, 0],
    ],
    1,
  ],
  [
    'a column',
    [
      [1, 0],
      [1, 0],
    ],
    0,
  ],
])('reduce has no extreme of %s that is masked away, unless empty gives one', (_, mask, axis) => {
  const x = ones(2, 2);
  expect(() => reduce(x, 'max', { axis, mask })).toThrow(/max of no values.*option empty/);
  expect(() => reduce(x, ['sum', 'argmin'], { axis, mask })).toThrow(/argmin of no values.*mask must keep/);
  expect(reduce(x, 'last', { axis, mask, empty: 9 }).toArray()).toEqual([1, 9]);
});

test('first and last keep the dtype, and the order of rows that threads share', () => {
  const x = filled(Int32Array, 2 ** 21 + 2, (i) => i);
  const resident = segdist.upload(x);
  const { first, last } = scatter(
    resident,
    x.map((i) => i % 2),
    ['first', 'last'],
    { size: 3 },
  );
  expect([first.data, last.data]).toEqual([Int32Array.of(0, 1, 0), Int32Array.of(2 ** 21, 2 ** 21 + 1, 0)]);
  expect(reduce(resident, 'last').toArray()).toBe(2 ** 21 + 1);
  expect(() => reduce([], 'first')).toThrow(RangeError);
  resident.dispose();
});

test.each([
  ['without quantile', () => reduce([1], ['median', 'max'], { q: 0.9 }), TypeError, /q goes with quantile/],
  ['as a list in a | list', () => scatter([[1]], [0], 'quantile|max', { q: [0.5] }), TypeError, /several q/],
  ['beyond 1', () => reduce([1], 'quantile', { q: [0, 50] }), RangeError, /q\[1\] is 50/],
])('q is refused %s', (_, call, Type, message) => {
  expect(call).toThrow(Type);
  expect(call).toThrow(message);
});

test('a list of q adds an axis to quantile alone, whatever its length', () => {
  const { quantile, median } = reduce([1, 2, 5], ['quantile', 'median'], { q: Float32Array.of(1) });
  expect([quantile.toArray(), median.toArray()]).toEqual([[5], 2]);
  expect(reduce(ones(2, 3), 'quantile', { axis: 0, q: [] }).shape).toEqual([3, 0]);
});

test('many q in any order are selected from values that tie', () =>
  forSeeds(30, (random) => {
    const spread = random.pick([0, 1, 5, 1e6]);
    const x = tensorOf('float32', [random.pick([40, 700, 3000])], () => random.int(0, spread));
    const q = filled(Array, random.int(2, 30), () =>
      random.chance(0.3) ? random.int(0, 4) / 4 : random.next(),
    );
    expect(mismatch(reduce(x, 'quantile', { q }), reference.reduce(x, 'quantile', { q }))).toBeUndefined();
  }));
