// Inputs too large for the reference, built so that their results are known.
import { gather, groups, reduce, scatter, scatterSoftmax, segment, upload } from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { withHandles } from '../support/entries.js';
import { createRandom, filled } from '../support/random.js';
import { BOUNDS } from '../support/reducers.js';
import { FLOATS, STORAGE } from '../support/tensors.js';

const { abs, floor } = Math;

/** `pattern` again and again. */
function repeated(Type, length, pattern) {
  const data = new Type(length);
  data.set(pattern);
  for (let done = pattern.length; done < length; done *= 2) data.copyWithin(done, 0, done);
  return data;
}

function expectNear({ data }, want, relative) {
  const worst = data.reduce((most, value) => Math.max(most, abs(value / want - 1)), 0);
  expect(worst).toBeLessThanOrEqual(relative);
}

describe('2^25 float32 values', () => {
  const n = 2 ** 25;
  // In runs of 64, so that each column of every width below has both values equally often.
  const data = repeated(
    Float32Array,
    n,
    filled(Array, 128, (i) => (i < 64 ? 1000.1 : 1000.3)),
  );
  const [low, high] = [data[0], data[64]];
  const OPS = ['mean', 'std', 'count', 'logsumexp'];
  const alternating = () => repeated(Uint8Array, n, [0, 1]);

  test.each([
    ['along one axis', n, (op) => reduce(data, op)],
    ['in one segment', n, (op) => segment(data, [0, n], op)],
    ['with one id', n, (op) => scatter(data, new Uint8Array(n), op)],
    ['with alternating ids', n / 2, (op) => scatter(data, alternating(), op)],
    ['down a strided axis', n / 2, (op) => reduce({ data, shape: [n / 2, 2] }, op, { axis: 0 })],
    ['down wide rows', n / 64, (op) => reduce({ data, shape: [n / 64, 64] }, op, { axis: 0 })],
    ['over separate axes', n / 2, (op) => reduce({ data, shape: [n / 16, 2, 8] }, op, { axis: [0, 2] })],
  ])('keep their bounds %s', (_, count, run) => {
    const results = run(OPS);
    expect(new Set(results.count.data)).toEqual(new Set([count]));
    expectNear(results.mean, (low + high) / 2, BOUNDS.float32.sum);
    expectNear(results.std, (high - low) / 2, BOUNDS.float32.spread);
    const logsumexp = high + Math.log((count / 2) * (1 + Math.exp(low - high)));
    expectNear(results.logsumexp, logsumexp, BOUNDS.float32.logsumexp[1]);
    expectNear(run('mean'), (low + high) / 2, BOUNDS.float32.sum);
  });

  test('have a complex mean', () => {
    expectNear(
      reduce({ data, shape: [n / 2], dtype: 'complex64' }, 'mean'),
      (low + high) / 2,
      BOUNDS.float32.sum,
    );
  });

  test('have positions that float32 could not hold', () => {
    const marked = new Float32Array(n);
    [marked[n - 3], marked[n - 1], marked[2 ** 24 + 1]] = [1, 1, -1];
    const { argmax, argmin } = reduce(marked, ['argmax', 'argmin']);
    expect([argmax.toArray(), argmin.toArray()]).toEqual([n - 3, 2 ** 24 + 1]);
  });
});

describe.each(FLOATS)('%s', (dtype) => {
  const Type = STORAGE[dtype];

  test('a softmax over millions of values keeps its bound', () => {
    const n = 3_000_000;
    const result = scatterSoftmax(new Type(n).fill(0.1), repeated(Uint8Array, n, [0, 1]));
    expectNear(result, 2 / n, BOUNDS[dtype].softmax);
  });

  // Each is an order of the whole numbers below n, or has their median and quartile.
  const n = 600_001;
  test.each([
    ['rising', (i) => i],
    ['falling', (i) => n - 1 - i],
    ['shuffled', (i) => (i * 7919) % n],
    ['rising, then falling', (i) => (2 * i < n ? 2 * i : 2 * (n - i) - 1)],
    ['mostly equal', (i) => [150_000, 300_000, 300_000][i % 3]],
  ])('quantiles are selected from a long segment that is %s', (_, value) => {
    const { median, quantile } = reduce(filled(Type, n, value), ['median', 'quantile'], { q: 0.25 });
    expect([median.toArray(), quantile.toArray()]).toEqual([300_000, 150_000]);
  });

  describe.each([1, 3, 17])('at width %d', (width) => {
    const random = createRandom(width);
    const rows = floor(2_400_000 / width);

    test.each([
      [
        'hubs among short segments',
        2000,
        () => (random.chance(0.01) ? random.int(0, 1999) : random.pick([0, 700, 701, 1999])),
      ],
      [
        'a few segments among very many empty ones',
        floor(400_000 / width),
        (size) => random.pick([1, size >> 1]),
      ],
    ])('%s get every row once, by ids, groups and offsets', (_, size, id) => {
      const ids = filled(Int32Array, rows, () => id(size));
      const lengths = new Int32Array(size);
      // Each segment counts 0, 1, 2, … down its rows, so that its length tells all its results.
      const ranks = filled(Int32Array, rows, (i) => lengths[ids[i]]++);
      const x = { data: filled(Type, rows * width, (i) => ranks[floor(i / width)]), shape: [rows, width] };
      const known = (dtype, relative, ofLength) => {
        const data = filled(Float64Array, size * width, (i) => ofLength(lengths[floor(i / width)]));
        return { dtype, shape: [size, width], data, tolerance: data.map((value) => relative * value) };
      };
      const middle = (length) => length && (length - 1) / 2;
      const expected = {
        count: known('int32', 0, (length) => length),
        max: known(dtype, 0, (length) => length && length - 1),
        mean: known(dtype, BOUNDS[dtype].sum, middle),
        var: known(dtype, BOUNDS[dtype].spread, (length) => length && (length ** 2 - 1) / 12),
      };
      const ops = Object.keys(expected);
      const offsets = new Int32Array(size + 1);
      lengths.forEach((length, i) => (offsets[i + 1] = offsets[i] + length));
      const order = new Int32Array(rows);
      for (let i = 0; i < rows; i++) order[offsets[ids[i]] + ranks[i]] = i;
      return withHandles((hold) => {
        const [resident, prepared] = [hold(upload(x)), hold(groups(ids, { size }))];
        const sorted = hold(gather(resident, order, { keep: true }));
        expect(mismatch(scatter(x, ids, ops, { size }), expected)).toBeUndefined();
        expect(mismatch(scatter(resident, prepared, ops), expected)).toBeUndefined();
        expect(mismatch(segment(sorted, offsets, ops), expected)).toBeUndefined();
        expect(mismatch(scatter(resident, prepared, 'median'), known(dtype, 0, middle))).toBeUndefined();
      });
    });
  });
});

test('more than 2^30 streamed values have extremes, positions and counts', () => {
  const data = new Uint8Array(2 ** 30 + 3).fill(7);
  data[2 ** 30 + 1] = 9;
  const results = reduce(data, ['max', 'min', 'argmax', 'count']);
  expect(Object.values(results).map((result) => result.toArray())).toEqual([9, 7, 2 ** 30 + 1, data.length]);
});
