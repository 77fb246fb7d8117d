import { describe, expect, test } from '@jest/globals';
import { tableFromArrays } from 'apache-arrow';
import { accumulate, accumulator } from 'segdist/sync';
import { bitMismatch, mismatch } from '../support/compare.js';
import { ENTRIES, maybeResident, withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';
import { createRandom, filled } from '../support/random.js';
import * as reference from '../support/reference.js';
import * as samples from '../support/samples.js';
import { withThreads } from '../support/threads.js';

const isMergeable = (op) => !/^(arg|median|quantile)/.test(op);

function rowsOf({ data, shape, dtype }, first, end) {
  const width = data.length / shape[0];
  return { data: data.subarray(first * width, end * width), shape: shape.with(0, end - first), dtype };
}

/** Rows `first` to `end`, cut at random into pieces, accumulators and saved files. */
async function feed(context, totals, first, end, depth = 0) {
  const { random, entry, hold, x, keys, weights, mask, make } = context;
  if (depth < 5 && random.chance(0.7)) {
    const middle = random.int(first, end);
    await feed(context, totals, first, middle, depth + 1);
    const other = random.chance(0.5) ? totals : await make();
    await feed(context, other, middle, end, depth + 1);
    if (other !== totals) totals.merge(random.chance(0.5) ? other : other.save());
  } else {
    const options = {
      keys: keys.slice(first, end),
      weights: weights && rowsOf(weights, first, end),
      mask: mask && rowsOf(mask, first, end),
    };
    await entry.accumulate(totals, maybeResident(random, hold, rowsOf(x, first, end)), options);
  }
}

describe.each(ENTRIES)('%s', (_, entry) => {
  test.each([
    [40, 150],
    [5000, 30],
  ])('about %i values give the results of scatter, however they are split', (budget, runs) =>
    forSeeds(runs, (random) =>
      withHandles(async (hold) => {
        const rowShape = random.chance(0.5) ? [] : [random.int(1, 9)];
        const rows = 1 + samples.randomCount(random, Math.ceil(budget / (rowShape[0] ?? 1)));
        const weighted = random.chance(0.2);
        const x = samples.randomValues(random, samples.randomRealDtype(random), [rows, ...rowShape]);
        const weights = weighted ? samples.randomWeights(random, [rows]) : undefined;
        const mask = random.chance(0.2) ? samples.randomMask(random, [rows]) : undefined;
        const traits = { joins: rowShape.length > 0, weighted, allows: isMergeable };
        const { op, options } = samples.randomReduction(random, x.dtype, traits);
        const keys = Array.from(
          samples.randomIds(random, rows, random.pick([1, 4, rows])),
          (id) => `key ${id}`,
        );
        const make = async () => hold(await entry.accumulator(op, options));
        const totals = await make();
        await feed({ random, entry, hold, x, keys, weights, mask, make }, totals, 0, rows);

        const distinct = new Map([...new Set(keys)].map((key, id) => [key, id]));
        const ids = keys.map((key) => distinct.get(key));
        const expected = reference.scatter(x, ids, op, { ...options, weights, mask, size: distinct.size });
        const count = op === 'count' ? expected : expected.count;
        if (count) count.dtype = 'float64';
        const result = totals.result();
        expect(result.keys).toEqual([...distinct.keys()]);
        expect(mismatch(result.values, expected)).toBeUndefined();
      }),
    ),
  );
});

/** What an accumulator gives for some pieces, each `[x, options]`. */
function resultOf(op, options, ...pieces) {
  const totals = accumulator(op, options);
  try {
    for (const piece of pieces) accumulate(totals, ...piece);
    return totals.result();
  } finally {
    totals.dispose();
  }
}

const valueOf = (op, ...pieces) => resultOf(op, {}, ...pieces.map((x) => [x])).values.toArray();

test('results stay in range where only the merge would leave it', () => {
  expect(valueOf('mean', [1.5e308], [1.7e308]) / 1.6e308).toBeCloseTo(1, 13);
  expect(valueOf('sum', [1.5e308], [1.5e308], [-1.5e308]) / 1.5e308).toBeCloseTo(1, 13);
  expect(valueOf('std', [1e200], [3e200]) / 1e200).toBeCloseTo(1, 10);
  expect(valueOf('std', [1e-200], [3e-200]) / 1e-200).toBeCloseTo(1, 10);
  expect(valueOf('prod', [1e300, 1e300], [1e-300], [1e-300])).toBeCloseTo(1, 13);
});

test('errors do not add up over many small pieces', () => {
  const pieces = filled(Array, 5000, (i) => [1e8 + (i % 2)]);
  expect(Math.abs(valueOf('var', ...pieces) / 0.25 - 1)).toBeLessThan(1e-10);
  expect(Math.abs(valueOf('sum', [1], ...pieces.map(() => [1e-16])) - (1 + 5e-13))).toBeLessThan(1e-13);
});

test('count passes 2^31', () => {
  const totals = accumulator('count');
  accumulate(totals, [1, 2, 3]);
  for (let i = 0; i < 32; i++) totals.merge(totals);
  expect(totals.result().values.toArray()).toBe(3 * 2 ** 32);
  totals.dispose();
});

test('pieces may differ in weights, mask and dtype', () => {
  const { values } = resultOf(
    ['mean', 'var'],
    { correction: 1 },
    [Float32Array.of(1, 2)],
    [Int8Array.of(5, 100), { weights: [2, 0] }],
    [[7, NaN], { mask: [true, false] }],
  );
  // numpy.cov([1, 2, 5, 7], fweights=[1, 1, 2, 1])
  expect([values.mean.toArray(), values.var.toArray()]).toEqual([4, expect.closeTo(6, 12)]);
  expect(values.mean.dtype).toBe('float64');
});

test('keys are matched by value', () => {
  const symbol = Symbol('key');
  const { keys, values } = resultOf(
    'sum',
    {},
    [[1, 2, 3, 4, 5, 6], { keys: [7, '7', new Date(7), null, 2n ** 60n, symbol] }],
    [[10, 20, 30, 40], { keys: [symbol, new Date(7), NaN, undefined] }],
    [[100, 200, 300], { keys: BigInt64Array.of(2n ** 60n + 1n, 2n ** 60n, 7n) }],
  );
  expect(keys).toEqual([7, '7', new Date(7), null, 2n ** 60n, symbol, 2n ** 60n + 1n]);
  expect(values.toArray()).toEqual([301, 2, 23, 74, 205, 16, 100]);
});

test('key columns are matched by name, also from an Arrow table', () => {
  const table = tableFromArrays({ b: ['y', 'y'], a: [2, 1] });
  const { keys, values } = resultOf(
    'sum',
    {},
    [[1, 2], { keys: { a: [1, 1], b: ['x', 'y'] } }],
    [[10, 20], { keys: table }],
  );
  expect(keys).toEqual({ a: [1, 1, 2], b: ['x', 'y', 'y'] });
  expect(values.toArray()).toEqual([1, 22, 10]);
});

test("changing a result's keys does not change the accumulator", () => {
  const totals = accumulator();
  const date = new Date(1);
  accumulate(totals, [1], { keys: [date] });
  date.setTime(2);
  totals.result().keys.pop().setTime(3);
  expect(totals.result().keys).toEqual([new Date(1)]);
  totals.dispose();
});

test('a piece with no rows goes with any accumulator', () => {
  expect(resultOf('sum', {})).toMatchObject({ keys: [], values: { shape: [0] } });
  expect(resultOf('sum|max', {}).keys).toEqual([]);
  expect(resultOf('mean', { empty: NaN }, [[]]).values.toArray()).toBeNaN();
  const rows = [[Float32Array.of(1, 2)], { keys: ['a'] }];
  const { keys, values } = resultOf('sum|max', {}, [[]], rows, [[], { keys: [] }], [[]]);
  expect([keys, values.toArray(), values.dtype]).toEqual([['a'], [[1, 2, 1, 2]], 'float32']);
});

test('the bits do not depend on the threads', async () => {
  const random = createRandom(1);
  const piece = [filled(Float32Array, 6e5, random.normal), { keys: samples.randomIds(random, 6e5, 50) }];
  const run = () => resultOf(['mean', 'std'], {}, piece, piece).values;
  expect(bitMismatch(await withThreads(1, run), await withThreads(3, run))).toBeUndefined();
});

describe('a call that fails has no effect', () => {
  const withRows = (op, options) => {
    const other = accumulator(op, options);
    accumulate(other, [[1]], { keys: ['b'] });
    return other;
  };
  const complex = { data: new Float32Array(2), shape: [1], dtype: 'complex64' };

  test.each([
    [
      (it) => accumulate(it, [1]),
      'x has rows of shape [] with no keys, but the accumulator has rows of shape []',
    ],
    [(it) => accumulate(it, [1], { keys: { a: ['b'] } }), 'with the keys ["a"], but'],
    [(it) => accumulate(it, [[1, 2]], { keys: ['b'] }), 'x has rows of shape [2]'],
    [(it) => accumulate(it, [1, 2], { keys: ['b'] }), 'keys has length 1'],
    [(it) => accumulate(it, [1], { keys: ['b'], weights: [-1] }), 'weights[0] is -1'],
    [(it) => accumulate(it, BigInt64Array.of(2n ** 60n), { keys: ['b'] }), '2^53'],
    [(it) => accumulate(it, complex, { keys: ['b'] }), 'must be real'],
    [(it) => accumulate(it, 1), 'x has no axes'],
    [(it) => accumulate(it, [1], { keys: ['b'], onProgress: () => JSON.parse('?') }), 'JSON'],
    [(it) => it.merge(withRows('std')), 'other has reducers ["std"], but the accumulator has ["var"]'],
    [(it) => it.merge(withRows('var', { correction: 1 }).save()), 'other has correction 1'],
    [(it) => it.merge(withRows('var', { skipNaN: true })), 'other has skipNaN true'],
    [(it) => it.merge(withRows('var', { empty: NaN }).save()), 'other has empty ["NaN"]'],
    [(it) => it.merge(withRows('var').save()), 'other has rows of shape [1]'],
    [(it) => it.merge(it.result()), 'must be an Accumulator or the bytes that one saved'],
    [() => accumulate({}, [1]), 'acc is an Object, but must be an Accumulator'],
    [() => accumulator('median'), 'median'],
    [() => accumulator('quantile', { q: 0.5 }), 'cannot be accumulated'],
    [() => accumulator(['sum', 'argmax']), 'argmax'],
    [() => accumulator('max', { empty: { max: 'none' } }), 'empty.max'],
    [() => accumulate(accumulator('max', { empty: NaN }), Int32Array.of(1)), 'empty is NaN'],
    [() => accumulate(accumulator('sum|max'), [1]), 'joins along a feature axis'],
  ])('with bad input %#', (fail, message) => {
    const totals = accumulator('var');
    accumulate(totals, [1, 3], { keys: ['a', 'a'] });
    const before = totals.save();
    expect(() => fail(totals)).toThrow(message);
    expect(totals.save()).toEqual(before);
    totals.dispose();
  });
});
