// The bounds in support/reducers.js, on data that breaks naive formulas.
import { graph, propagate, reduce, scatter, scatterSoftmax } from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { createRandom, filled } from '../support/random.js';
import { BOUNDS, OPS } from '../support/reducers.js';
import * as reference from '../support/reference.js';
import { faultsOfRoutes } from '../support/routes.js';
import { FLOATS, tensorOf } from '../support/tensors.js';

const { floor } = Math;
const SCALES = {
  float32: { offset: 1e4, large: 1e30, top: 3.4e38, root: 1e19, bottom: 2e-38, complex: 'complex64' },
  float64: { offset: 1e8, large: 1e300, top: 1.79e308, root: 1e154, bottom: 3e-308, complex: 'complex128' },
};
const SHAPES = [
  [2, 1],
  [31, 2],
  [130, 3],
  [600, 17],
  [6000, 1],
];

describe.each(FLOATS)('%s', (dtype) => {
  const { offset, large, top, root, bottom, complex } = SCALES[dtype];
  const random = createRandom(5);
  const { normal, uniform } = random;
  const matrix = (shape, value) =>
    tensorOf(dtype, shape, (i) => value(floor(i / shape[1]), shape[0], i % shape[1]));

  /** Each gives the value in a row, of so many rows, and a column. */
  const HARD = Object.entries({
    'a mean far from 0': () => offset + normal(),
    'an outlier first': (row) => (row ? offset + normal() : 0),
    'an outlier last': (row, rows) => (row === rows - 1 ? offset : normal()),
    'a drift': (row) => offset + row / 100,
    'equal values': () => 0.1,
    'equal values at the top of the range': () => top,
    'equal values at the bottom of the range': () => bottom,
    'terms that a running sum would lose': (row) => (row ? 0.999 * BOUNDS[dtype].rounding : 1),
    'large values': () => large * normal(),
    'small values': () => normal() / large,
    'small values far from 0': () => (offset + normal()) / large,
    'squares that overflow only when summed': () => root * uniform(-1, 1),
    'sums that overflow midway': (row, rows) => (row < rows / 2 ? top : -top),
    'sums that overflow in alternate lanes': (row) => (row % 2 ? top : -top),
    'products that overflow midway': (row, rows) => (row < rows / 2 ? large : 1 / large),
    'columns of very different scales': (row, rows, column) =>
      [top, 1 / large, 1][column % 3] * uniform(0, 1),
    'an infinity among values that overflow the other way': (row, rows) =>
      row === rows - 1 ? Infinity : -top,
  });

  test.each(HARD)('every reducer keeps its bound on %s', async (_, value) => {
    for (const shape of SHAPES) {
      const x = matrix(shape, value);
      expect(await faultsOfRoutes(x, OPS, { q: 0.37 })).toEqual([]);
      expect(await faultsOfRoutes(x, ['mean'])).toEqual([]);
      expect(await faultsOfRoutes(x, ['mean', 'std', 'min', 'max'])).toEqual([]);
      x.data[shape[1]] = NaN;
      expect(
        await faultsOfRoutes(x, ['sum', 'mean', 'var', 'std'], { skipNaN: true, correction: 1 }),
      ).toEqual([]);
    }
  });

  test('every reducer keeps its bound on a long run, whose roundings all lean one way', async () => {
    const x = matrix([400_000, 1], (row) => (row % 2 ? 0.9997 : 1.0003));
    expect(await faultsOfRoutes(x, OPS, { q: 0.37 })).toEqual([]);
  });

  test.each(HARD.slice(0, -1))('complex values keep their bounds on %s', async (_, value) => {
    const x = tensorOf(complex, [300, 3], (i) => value(floor(i / 6), 300, floor(i / 2) % 3));
    expect(await faultsOfRoutes(x, ['sum', 'mean', 'var', 'std', 'prod'])).toEqual([]);
  });

  test.each([
    ['large', 'large', large, large],
    ['large', 'small', large, 1 / large],
    ['small', 'large', 1 / large, large],
    ['small', 'small', 1 / large, 1 / large],
    ['ordinary', 'the largest', 1, top / 2],
    ['the largest', 'ordinary', top / 2, 1],
  ])('a weighted mean keeps its bound on %s values with %s weights', async (_, __, size, weight) => {
    for (const shape of SHAPES) {
      const weights = tensorOf(dtype, [shape[0]], () => weight * uniform(0.5, 1));
      expect(
        await faultsOfRoutes(
          matrix(shape, () => size * uniform(1, 2)),
          ['mean'],
          { weights },
        ),
      ).toEqual([]);
    }
  });

  test.each([
    ['values far from 0', () => offset + normal(), 0.3],
    ['products that overflow', () => top * uniform(-1, 1), 2],
  ])('weights in propagate keep the bounds on %s', (_, value, weight) => {
    const [x, ids] = [matrix([3, 40], value), new Int32Array(3)];
    const weights = tensorOf(dtype, [3], () => weight);
    const g = graph({ size: 3, source: [0, 1, 2], target: ids });
    // One weight for all edges scales the exact results, so the reference need round no product.
    const expected = reference.scatter(x, ids, ['mean', 'std'], { size: 3 });
    for (const result of Object.values(expected)) {
      for (const key of ['data', 'tolerance'])
        result[key] = result[key].map((each) => each * weights.data[0]);
    }
    expect(mismatch(propagate(g, ['mean', 'std'], { value: x, weights }), expected)).toBeUndefined();
  });

  test.each([
    ['scores that exp would overflow', () => 1000 + normal()],
    ['scores that exp would underflow', () => -1000 + normal()],
    ['scores that keep rising', (row) => row / 64],
    ['scores that rise very slowly', (row) => row * 1e-7],
    ['scores across the whole range of exp', () => uniform(-1, 0) * Math.log(top) + 30.3],
    ['scores at both ends of the range', () => top * uniform(-1, 1)],
  ])('softmax and logsumexp keep their bounds on %s', async (_, value) => {
    for (const shape of SHAPES) {
      const [x, ids] = [matrix(shape, value), filled(Int32Array, shape[0], () => random.int(0, 1))];
      expect(mismatch(scatterSoftmax(x, ids), reference.scatterSoftmax(x, ids, { size: 2 }))).toBeUndefined();
      expect(await faultsOfRoutes(x, ['logsumexp'])).toEqual([]);
    }
  });

  test('propagate retries products that overflow both ways', () => {
    const g = graph({ size: 3, source: [0, 1, 2], target: [0, 0, 1] });
    const value = tensorOf(dtype, [3], (i) => [top, -top, 1][i]);
    expect(propagate(g, 'sum', { value, weights: [2, 2, 2] }).toArray()).toEqual([0, 2, 0]);
  });

  test('a quantile at an exact position takes that value, even beside an infinity', () => {
    const x = tensorOf(dtype, [5], (i) => [Infinity, 2, -Infinity, 1, 3][i]);
    const quantiles = [0, 0.1, 0.25, 0.75, 0.9, 1].map((q) => reduce(x, 'quantile', { q }).toArray());
    expect(quantiles).toEqual([-Infinity, -Infinity, 1, 3, Infinity, Infinity]);
  });
});

test.each(['sum', 'max'])('propagate retries a float32 %s whose weights float32 cannot hold', (op) => {
  const g = graph({ size: 2, source: [0, 1], target: [1, 0] });
  const options = { value: Float32Array.of(2 ** -100, 2 ** 100), weights: [2 ** 160, 2 ** -160] };
  expect(propagate(g, op, options).toArray()).toEqual([2 ** -60, 2 ** 60]);
});

test.each([
  ['float32', 2 ** -120, 2 ** -35],
  ['float64', 2 ** -1015, 2 ** -65],
])('a %s mean of %d survives a weight of %d that takes its total to 0', async (dtype, value, weight) => {
  const x = tensorOf(dtype, [40, 1], () => value);
  const weights = tensorOf(dtype, [40], (i) => (i % 20 ? 0 : weight));
  expect(await faultsOfRoutes(x, ['mean'], { weights })).toEqual([]);
});

test.each([NaN, Infinity])('a tiny weight does not hide a value of %d', async (value) => {
  const x = tensorOf('float64', [2, 2], (i) => (i ? 1 : value));
  for (const other of [1e-168, 1]) {
    const weights = tensorOf('float64', [2], (i) => (i ? other : 1e-168));
    expect(await faultsOfRoutes(x, ['sum', 'mean'], { weights })).toEqual([]);
  }
});

test.each([
  [1e-24, 1e-300],
  [1e30, 1e300],
])('a float32 mean keeps its bound on values near %d with float64 weights of %d', async (size, weight) => {
  const x = tensorOf('float32', [2, 1], (i) => size * (i + 1));
  const weights = tensorOf('float64', [2], () => weight);
  expect(await faultsOfRoutes(x, ['mean'], { weights })).toEqual([]);
});

test.each(['sum', 'mean', 'var'])(
  'an overflow in one group leaves the bits of the other groups of a %s alone',
  (op) => {
    const data = Float32Array.from({ length: 4000 }, (_, i) => Math.sin(i));
    const ids = Int32Array.from(data, (_, i) => i % 100);
    const others = () => scatter(data, ids, op).data.slice(1);
    const before = others();
    [data[0], data[100], data[200]] = [Infinity, -Infinity, NaN];
    expect(others()).toEqual(before);
  },
);
