import { runInNewContext } from 'node:vm';
import * as arrow from 'apache-arrow';
import ndarray from 'ndarray';
import * as promising from 'segdist';
import {
  gather,
  graph,
  groups,
  info,
  pool,
  propagate,
  reduce,
  scatter,
  sum,
  tensor,
  upload,
} from 'segdist/sync';
import { bitMismatch, mismatch } from '../support/compare.js';
import { ENTRIES, withHandles } from '../support/entries.js';
import { createRandom, filled } from '../support/random.js';
import * as reference from '../support/reference.js';
import { DTYPES, numbersOf, partsOf, tensorOf } from '../support/tensors.js';
import { withThreads } from '../support/threads.js';

const { floor } = Math;
const random = createRandom(8);
const WIDTH = 5;

function copiedTo(target, data) {
  target.set(data);
  return target;
}

const withData = (copy) => (x) => ({ ...x, data: copy(x.data, x.data.constructor) });
const rowsOf = ({ data, shape }) => filled(Array, shape[0], (i) => data.subarray(i * WIDTH, (i + 1) * WIDTH));

/** The same matrix as an `ndarray` view with these strides. */
function strided({ data, shape }, stride, offset) {
  const view = ndarray(new data.constructor(4 * data.length + 9).fill('77'), shape, stride, offset);
  data.forEach((value, i) => view.set(floor(i / WIDTH), i % WIDTH, value));
  return view;
}

const FORMS_OF_ANY_DTYPE = Object.entries({
  'a subarray at an odd offset': withData((data, Type) =>
    copiedTo(new Type(data.length + 4).subarray(3, -1), data),
  ),
  'an array over a SharedArrayBuffer': withData((data, Type) =>
    copiedTo(new Type(new SharedArrayBuffer(data.byteLength)), data),
  ),
  'an array from another realm': withData((data, Type) =>
    copiedTo(runInNewContext(`new ${Type.name}(${data.length})`), data),
  ),
  '{ data, dims, type }': ({ data, shape, dtype }) => ({ data, dims: shape, type: dtype }),
  'a Tensor': (x) => tensor(x),
  'a Resident': (x, hold) => hold(upload(x)),
});

const PLAIN_DTYPES = ['float32', 'float64', 'int16', 'uint8'];
const FORMS = [
  ...FORMS_OF_ANY_DTYPE.map((entry) => [...entry, DTYPES]),
  ['a Buffer', withData((data) => Buffer.from([0, ...data]).subarray(1)), ['uint8']],
  ['nested arrays', (x) => rowsOf(x).map((row) => [...row]), ['float64']],
  ['an array of typed rows', rowsOf, PLAIN_DTYPES],
  ['a column-major view', (x) => strided(x, [1, x.shape[0]], 0), [...PLAIN_DTYPES, 'int64']],
  ['a view with gaps and an offset', (x) => strided(x, [3 * WIDTH, 2], 7), PLAIN_DTYPES],
  ['a reversed view', (x) => strided(x, [-WIDTH, -1], x.data.length - 1), PLAIN_DTYPES],
];

// The smaller is copied whole, and the larger streamed.
describe.each([7, 3500])('with %d rows', (rows) => {
  const ids = filled(Int32Array, rows, () => random.int(0, 3));
  const samples = Object.fromEntries(
    DTYPES.map((dtype) => {
      const x = tensorOf(dtype, [rows, WIDTH], () => random.int(0, 100) + (dtype === 'float16' ? 0x3c00 : 0));
      const expected = [reference.scatter(x, ids, 'sum', { size: 4 }), reference.gather(x, [rows - 1, 0])];
      return [dtype, { x, expected }];
    }),
  );

  test.each(FORMS)('values may be %s', (_, form, dtypes) =>
    withHandles((hold) => {
      for (const dtype of dtypes) {
        const input = form(samples[dtype].x, hold);
        const fault = mismatch([scatter(input, ids), gather(input, [rows - 1, 0])], samples[dtype].expected);
        expect(fault && `${dtype}: ${fault}`).toBeUndefined();
      }
    }),
  );

  test('an index may have any real dtype or form, as [n] or [n, 1]', () =>
    withHandles((hold) => {
      const { x, expected } = samples.float32;
      const typed = DTYPES.filter((dtype) => partsOf(dtype) === 1 && dtype !== 'float16').flatMap((dtype) => {
        const index = tensorOf(dtype, [rows, 1], (i) => ids[i]);
        return [index.data, ...FORMS_OF_ANY_DTYPE.map(([, form]) => form(index, hold))];
      });
      const plain = [[...ids], [...ids].map((id) => [id]), [...ids].map(BigInt)];
      for (const index of [...typed, ...plain, hold(groups(ids))]) {
        expect(mismatch(scatter(x, index), expected[0])).toBeUndefined();
      }
    }));
});

describe.each([9, 70_000])('the inputs of a call with %d rows', (rows) => {
  const inputs = () => ({
    x: { data: filled(Float32Array, 4 * rows, (i) => (i * 7) % 11), shape: [rows, 4] },
    ids: filled(Int32Array, rows, (i) => (i * 5) % 7),
    offsets: filled(Int32Array, rows, (i) => i),
    weights: filled(Float64Array, rows, (i) => i % 3),
    centre: Float64Array.of(1, 2, 3, 4),
  });
  const { ids, offsets } = inputs();
  const g = graph({ size: rows, source: offsets, target: ids });
  const resident = upload(inputs().x);
  const CALLS = Object.entries({
    'a weighted mean': (library, { x, weights }) => library.mean(x, { axis: 0, weights }),
    'a variance about a mean': (library, { centre }) => library.variance(resident, { axis: 0, mean: centre }),
    'a median': (library, { x }) => library.reduce(x, 'median', { axis: 0 }),
    scatter: (library, { x, ids }) => library.scatter(x, ids, ['sum', 'max']),
    'scatter of a Resident': (library, { ids, weights }) =>
      library.scatter(resident, ids, 'mean', { weights }),
    'scatter by selection': (library, { x, ids }) => library.scatter(x, ids, ['mean', 'median']),
    segment: (library, { x, offsets }) => library.segment(x, offsets, 'min'),
    scatterSoftmax: (library, { x, ids }) => library.scatterSoftmax(x, ids),
    gather: (library, { x, ids }) => library.gather(x, ids),
    pool: (library, { x, weights }) => library.pool(g, 'target', 'sum', { value: x, weights }),
    propagate: (library, { x, weights }) => library.propagate(g, 'max', { value: x, weights }),
    broadcast: (library, { x }) => library.broadcast(g, 'target', { value: x, edgeSet: ['edges', 'edges'] }),
    graphSoftmax: (library, { x }) =>
      library.graphSoftmax(g, 'target', { value: [x, x], edgeSet: ['edges', 'edges'] }),
    upload: async (library, { x }) => (await library.upload(x)).download(),
    groups: async (library, { ids }) => scatter(resident, await library.groups(ids)),
    graph: async (library, { ids, offsets }) =>
      library.propagate(await library.graph({ size: rows, source: offsets, target: ids }), 'sum', {
        value: resident,
      }),
  });
  const tensorsOf = ({ x, ...rest }) =>
    [x.data, ...Object.values(rest)].map((data) => ({ data, shape: [], dtype: '' }));

  test.each(CALLS)('are left unchanged by %s, and may be reused as soon as it returns', async (_, call) => {
    const given = inputs();
    const pending = call(promising, given);
    expect(bitMismatch(tensorsOf(given), tensorsOf(inputs()))).toBeUndefined();
    for (const { data } of tensorsOf(given)) data.fill(-5);
    given.x.shape.fill(1);
    expect(bitMismatch(await pending, await call(promising, inputs()))).toBeUndefined();
  });
});

test.each(ENTRIES)('a result of %s is an ordinary array that the caller owns', async (_, library) => {
  const x = Float32Array.of(1, 2);
  const result = await library.sum(x, { axis: [] });
  await library.sum([5, 6], { axis: [] });
  x.fill(0);
  expect(result.data.buffer[Symbol.toStringTag]).toBe('ArrayBuffer');
  expect([...result.data]).toEqual([1, 2]);
});

test('nested arrays may hold booleans, bigints and missing values', () => {
  expect(
    sum([
      [true, 2n],
      [false, 0.5],
    ]).toArray(),
  ).toBe(3.5);
  expect(
    sum(
      [
        [1, null],
        [undefined, 2],
      ],
      { axis: [] },
    ).toArray(),
  ).toEqual([
    [1, NaN],
    [NaN, 2],
  ]);
});

test('a large gather gives the same rows on workers, to a new array or to out', () => {
  const x = { data: filled(Float32Array, 3000, (i) => i), shape: [1000, 3] };
  const ids = filled(Int32Array, 3e6, (i) => (i * 7) % 1000);
  const expected = gather(x, ids);
  return withThreads(2, async () => {
    const out = new Float32Array(expected.data.length);
    for (const result of [await promising.gather(x, ids), gather(x, ids, { out })]) {
      expect(bitMismatch(result, expected)).toBeUndefined();
    }
    expect([...out.subarray(-3)]).toEqual([...x.data.subarray(3 * ids.at(-1), 3 * ids.at(-1) + 3)]);
  });
});

test('an awaited call that proves slow goes on from a decoded copy of an Arrow column', async () => {
  const data = filled(Int32Array, 2e6, (i) => i % 977);
  const nullBitmap = filled(Uint8Array, data.length / 8, (i) => 0xf7 | i);
  const whole = arrow.makeData({ type: new arrow.Int32(), data, nullBitmap });
  const x = new arrow.Vector([whole.slice(3, 1e6), whole.slice(1e6 + 3, 1e6 - 3)]);
  const call = (library, options) => library.reduce(x, ['mean', 'logsumexp'], { skipNaN: true, ...options });
  const expected = call({ reduce });
  let wait = 60;
  const onProgress = () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
    wait = 0;
  };
  const pending = call(promising, { onProgress });
  expect(info().memory.used).toBeGreaterThan(8 * x.length);
  data.fill(-1);
  nullBitmap.fill(0);
  expect(bitMismatch(await pending, expected)).toBeUndefined();
});

test('an error in the midst of a streamed Arrow column leaves the library usable', () => {
  const data = new BigInt64Array(1e5).fill(2n ** 60n, 90_001);
  const x = arrow.makeData({ type: new arrow.Int64(), data, nullBitmap: new Uint8Array(12_500).fill(0xfe) });
  const { used } = info().memory;
  for (let i = 0; i < 20; i++) expect(() => sum(x)).toThrow(/x\[90001\]/);
  expect(info().memory.used).toBeLessThanOrEqual(used);
  expect(sum(x.slice(0, 90_001), { skipNaN: true }).toArray()).toBe(0);
});

test('a source may be in any number of pieces, some of them empty', () =>
  withHandles((hold) => {
    for (const sets of [2, 3, 7, 8, 100]) {
      const edgeSet = filled(Array, sets, (i) => `e${i}`);
      const ends = edgeSet.map(() => filled(Int32Array, random.int(0, 4), () => random.int(0, 2)));
      const edgeSets = Object.fromEntries(
        edgeSet.map((name, i) => [name, { from: 'n', to: 'n', source: ends[i], target: ends[i] }]),
      );
      const g = hold(graph({ nodeSets: { n: { size: 3 } }, edgeSets }));
      const value = edgeSet.map(() => filled(Array, 3, () => random.int(0, 99)));
      const sent = ends.map((ids, i) => [...ids].map((id) => value[i][id]));
      const ids = ends.flatMap((ids) => [...ids]);
      const expected = scatter(sent.flat(), ids, 'sum', { size: 3 });
      expect(propagate(g, 'sum', { edgeSet, value })).toEqual(expected);
      expect(pool(g, 'target', 'sum', { edgeSet, value: sent })).toEqual(expected);
    }
  }));

test('a view may repeat its elements with a stride of 0', () => {
  expect(sum(ndarray(Float32Array.of(1, 2), [3, 2], [0, 1]), { axis: 0 }).toArray()).toEqual([3, 6]);
});

test('every float16 bit pattern is read as its float32 value', () => {
  const x = tensorOf('float16', [65536], (i) => i);
  const expected = { dtype: 'float32', shape: x.shape, data: numbersOf(x) };
  expect(
    mismatch([reduce(x, 'max', { axis: [] }), upload(x).download()], [expected, expected]),
  ).toBeUndefined();
});

(globalThis.Float16Array ? test : test.skip)(
  'a Float16Array needs no dtype (where the engine has one)',
  () => {
    const x = new globalThis.Float16Array(20_001).fill(0.5).subarray(1);
    expect(mismatch(sum(x), { dtype: 'float32', shape: [], data: [10_000] })).toBeUndefined();
  },
);

test('64-bit integers are exact up to ±2^53', () => {
  const x = BigInt64Array.of(2n ** 53n, -(2n ** 53n), 2n ** 53n - 1n, -1n);
  expect(sum(x, { axis: [] }).toArray()).toEqual([2 ** 53, -(2 ** 53), 2 ** 53 - 1, -1]);
});

test('large nested inputs of calls that overlap or follow each other stay apart', async () => {
  const rowsOf = (count, value) => Array.from({ length: count }, () => Array(20).fill(value));
  const gaps = [3000, 500, 2000, 4000, 700].map((count, i) =>
    promising.pairedDistances(rowsOf(count, i), rowsOf(count, 3 * i), 'chebyshev'),
  );
  const results = await Promise.all(gaps);
  expect(results.map(({ data }) => [data.length, ...new Set(data)])).toEqual([
    [3000, 0],
    [500, 2],
    [2000, 4],
    [4000, 6],
    [700, 8],
  ]);
  expect((await promising.sum(rowsOf(600, 1))).toArray()).toBe(12000);
});
