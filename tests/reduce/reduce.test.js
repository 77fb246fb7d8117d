import { mean, reduce, std, sum, variance } from 'segdist/sync';
import * as cases from '../support/cases.js';
import { bitMismatch, mismatch } from '../support/compare.js';
import { checkCases, SCALES } from '../support/property.js';
import { createRandom } from '../support/random.js';
import { OPS, REDUCERS } from '../support/reducers.js';
import * as reference from '../support/reference.js';
import { randomValues } from '../support/samples.js';
import { DTYPES, partsOf, tensorOf } from '../support/tensors.js';

const QUANTILE = { q: 0.3 };

test.each(SCALES)('reduce agrees with the reference on %s', (_, budget, runs) =>
  checkCases(cases.reduce, budget, runs),
);

test.each(DTYPES)('every reducer takes %s', (dtype) => {
  const x = randomValues(createRandom(1), dtype, [5, 37, 3], true);
  const ops = OPS.filter((op) => partsOf(dtype) === 1 || REDUCERS[op].complex);
  const options = { axis: 1, ...(ops.includes('quantile') && QUANTILE) };
  const expected = reference.reduce(x, ops, options);
  expect(mismatch(reduce(x, ops, options), expected)).toBeUndefined();
  for (const op of ops)
    expect(mismatch(reduce(x, op, op === 'quantile' ? options : { axis: 1 }), expected[op])).toBeUndefined();
});

test('every set of axes can be reduced, or kept with exclude', () => {
  const random = createRandom(2);
  const x = tensorOf('float32', [3, 4, 1, 5, 17], () => random.int(-9, 9));
  for (let set = 0; set < 32; set++) {
    const axis = [0, 1, 2, 3, 4].filter((each) => set & (1 << each));
    const options = { axis, exclude: set % 3 === 0, keepDims: set % 2 === 0, ...QUANTILE };
    expect(mismatch(reduce(x, OPS, options), reference.reduce(x, OPS, options))).toBeUndefined();
  }
});

test.each([
  ['sum', sum],
  ['mean', mean],
  ['var', variance],
  ['std', std],
])('the shorthand for %s is reduce with that reducer', (op, shorthand) => {
  const x = randomValues(createRandom(3), 'float64', [9, 4], true);
  expect(bitMismatch(shorthand(x, { axis: 0 }), reduce(x, op, { axis: 0 }))).toBeUndefined();
});

test('add and mul are aliases, and name their results', () => {
  const { add, mul } = reduce([2, 3, 4], ['add', 'mul']);
  expect([add.toArray(), mul.toArray()]).toEqual([9, 24]);
});

test('integers neither wrap nor floor', () => {
  expect(sum(new Int32Array(3).fill(2 ** 31 - 1)).toArray()).toBe(3 * (2 ** 31 - 1));
  expect(mean(Uint8Array.of(255, 254)).toArray()).toBe(254.5);
  expect(reduce(Int8Array.of(-128, 127), 'min').toArray()).toBe(-128);
});

test('the mean of nothing is NaN, and a result with no elements is no error', () => {
  expect(mean([]).toArray()).toBeNaN();
  expect(reduce({ data: new Float32Array(0), shape: [0, 0] }, 'max', { axis: 0 }).shape).toEqual([0]);
});

test('a weight of 0 leaves a value out, even NaN, and weights that cancel count as nothing', () => {
  expect(mean([1, NaN, 4], { weights: [1, 0, 2] }).toArray()).toBe(3);
  expect(mean([1, 2], { weights: [1, -1], empty: 9 }).toArray()).toBe(9);
});

test('a given mean is the centre that variance measures from', () => {
  expect(variance([[1, 3]], { axis: 1, mean: [0] }).toArray()).toEqual([5]);
  expect(variance([[1, 3]], { axis: 1, mean: [[0]] }).toArray()).toEqual([5]);
});

test('an infinite value is infinitely far from a given mean', () => {
  expect(variance([Infinity, 1], { mean: 0 }).toArray()).toBe(Infinity);
});
