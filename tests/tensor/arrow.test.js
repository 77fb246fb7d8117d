import * as flechette from '@uwdata/flechette';
import * as arrow from 'apache-arrow';
import * as promising from 'segdist';
import * as blocking from 'segdist/sync';
import { chunkOf, dictionaryChunks, listChunkOf, randomVector, throughIpc } from '../support/arrow.js';
import { bitMismatch } from '../support/compare.js';
import { withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';
import { createRandom, filled } from '../support/random.js';

const { cdist, gather, reduce, scatter, sum, tensor } = blocking;
const { TimeUnit } = arrow;
const NOW = 1_700_000_000_000;

const whole = (low, high) => (random) => random.int(low, high);
const big = (low, high) => (random) => BigInt(random.int(low, high));
const time = (perSecond) => (random) => (BigInt(NOW + 250 * random.int(-99, 99)) * perSecond) / 1000n;

/** A type, how to draw a stored value, and the number that it stands for. */
const TYPES = [
  [new arrow.Int8(), whole(-128, 127)],
  [new arrow.Uint16(), whole(0, 65535)],
  [new arrow.Int32(), whole(-1e9, 1e9)],
  [new arrow.Uint32(), whole(0, 4e9)],
  [new arrow.Int64(), big(-99, 99)],
  [new arrow.Int64(), big(-(2 ** 53), 2 ** 53)],
  [new arrow.Uint64(), big(0, 2 ** 53)],
  [new arrow.Float16(), whole(0x6400, 0x67ff), (bits) => bits - 0x6000],
  [new arrow.Float32(), (random) => random.int(-99, 99) / 8],
  [new arrow.Float64(), (random) => random.normal()],
  [new arrow.Bool(), whole(0, 1)],
  [new arrow.DateDay(), whole(-3e4, 3e4), (days) => days * 864e5],
  [new arrow.DateMillisecond(), time(1000n)],
  [new arrow.Timestamp(TimeUnit.SECOND), time(1n), (seconds) => Number(seconds) * 1000],
  [new arrow.Timestamp(TimeUnit.MILLISECOND, 'UTC'), time(1000n)],
  [new arrow.Timestamp(TimeUnit.MICROSECOND), time(10n ** 6n), (micros) => Number(micros / 1000n)],
  [new arrow.Timestamp(TimeUnit.NANOSECOND), time(10n ** 9n), (nanos) => Number(nanos / 10n ** 6n)],
].map(([type, draw, read = Number]) => [String(type), type, draw, read]);

const plainChunks = (random, type, draw, read) => (length, maybeNull) => {
  const stored = filled(Array, length, () => maybeNull(draw(random)));
  return [chunkOf(type, stored), stored.map((value) => (value === null ? null : read(value)))];
};

function expectValues(column, values) {
  const expected = Float64Array.from(values.flat(), (value) => value ?? NaN);
  for (const { data } of [tensor(column, { dtype: 'float64' }), sum(column, { axis: [] })]) {
    expect(data.length).toBe(expected.length);
    expect(expected.findIndex((value, i) => value !== data[i] && !Object.is(value, data[i]))).toBe(-1);
  }
}

describe.each(TYPES)('a column of %s', (_, type, draw, read) => {
  test('is read as its values, in either library', () =>
    forSeeds(8, (random) => {
      const most = random.chance(0.15) ? 12_000 : 150;
      const [vector, values] = randomVector(random, most, plainChunks(random, type, draw, read));
      expectValues(vector, values);
      expectValues(vector.data[0], values.slice(0, vector.data[0].length));
      if (values.length) for (const column of throughIpc(vector)) expectValues(column, values);
    }));

  test('may be the dictionary of another', () =>
    forSeeds(5, (random) => {
      const chunks = dictionaryChunks(random, type, () => draw(random), read);
      expectValues(...randomVector(random, 700, chunks));
    }));

  test('may be within a FixedSizeList, which gives a matrix', () =>
    forSeeds(4, (random) => {
      const width = random.pick([1, 3, 70]);
      const list = new arrow.FixedSizeList(width, new arrow.Field('item', type, true));
      const [vector, rows] = randomVector(random, 140, (length, maybeNull) => {
        const row = () =>
          filled(Array, width, () => (random.chance(0.1) ? maybeNull(draw(random)) : draw(random)));
        const stored = filled(Array, length, () => maybeNull(row()));
        const numbers = (row) => filled(Array, width, (j) => (row && row[j] !== null ? read(row[j]) : null));
        return [listChunkOf(list, stored), stored.map(numbers)];
      });
      expect(tensor(vector).shape).toEqual([rows.length, width]);
      expectValues(vector, rows);
    }));
});

test.each([
  [new arrow.Int16(), 'int16', 'float64'],
  [new arrow.Float16(), 'float16', 'float32'],
  [new arrow.Float32(), 'float32', 'float32'],
  [new arrow.Bool(), 'uint8', 'float64'],
  [new arrow.DateDay(), 'float64', 'float64'],
])('%s is read as %s, and with a null as %s', (type, ...dtypes) => {
  expect([1, null].map((value) => tensor(chunkOf(type, [0, value])).dtype)).toEqual(dtypes);
});

test("Flechette's own dictionaries, lists and options are read", () => {
  const { columnFromArray, dictionary, fixedSizeList, float32, int64, timestamp } = flechette;
  expectValues(columnFromArray([7, null, 9, 7], dictionary(int64()), { maxBatchRows: 3 }), [7, null, 9, 7]);
  const lists = columnFromArray([[1, 2], null, [null, 4]], fixedSizeList(float32(), 2));
  expectValues(lists, [1, 2, null, null, null, 4]);
  expectValues(columnFromArray([new Date(NOW), null], timestamp(), { useDate: true }), [NOW, null]);
  expectValues(columnFromArray([], float32()), []);
});

test('a time between two milliseconds keeps its fraction', () => {
  const times = chunkOf(new arrow.Timestamp(TimeUnit.NANOSECOND), [
    BigInt(NOW) * 10n ** 6n + 250_000n,
    -500_000n,
  ]);
  expectValues(times, [NOW + 0.25, -0.5]);
});

describe.each([50, 30_000])('with %d rows in chunks', (rows) => {
  const random = createRandom(rows);
  const column = (type, draw, makeChunk = chunkOf) => {
    const whole = makeChunk(type, filled(Array, rows, draw));
    return new arrow.Vector([
      whole.slice(0, 13),
      whole.slice(13, rows / 2),
      whole.slice(13 + rows / 2, rows / 2 - 13),
    ]);
  };
  const list = new arrow.FixedSizeList(3, new arrow.Field('item', new arrow.Float32(), true));
  const columns = {
    x: column(new arrow.Int64(), () => (random.chance(0.1) ? null : BigInt(random.int(-99, 99)))),
    ids: column(new arrow.Int16(), () => random.int(0, 9)),
    flags: column(new arrow.Bool(), () => random.pick([0, 1, null])),
    points: column(list, () => (random.chance(0.1) ? null : filled(Array, 3, random.normal)), listChunkOf),
  };
  const dense = Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, tensor(column)]));
  const CALLS = Object.entries({
    scatter: (sd, { x, ids }) => sd.scatter(x, ids, ['count', 'mean', 'std'], { skipNaN: true }),
    'a median': (sd, { x, ids }) => sd.scatter(x, ids, 'median', { skipNaN: true }),
    'a weighted mean': (sd, { points, ids }) => sd.mean(points, { axis: 0, weights: ids, skipNaN: true }),
    scatterSoftmax: (sd, { ids }) => sd.scatterSoftmax(ids, ids),
    gather: (sd, { points, ids }) => sd.gather(points, ids),
    'a gather of a few rows': (sd, { points }) => sd.gather(points, [rows - 1, 0, 14]),
    cdist: (sd, { points }) => sd.cdist([[1, 2, 3]], points),
    pairedDistances: (sd, { points }) => sd.pairedDistances(points, points),
    knn: (sd, { points, flags }) => sd.knn([1, 2, 3], points, 5, { mask: flags }),
    pointSet: async (sd, { points }, hold) => sd.knn([1, 2, 3], hold(await sd.pointSet(points)), 5),
    radius: (sd, { points }) => sd.radius([0, 0, 0], points, 0.5),
    farthestPoints: (sd, { points }) => sd.farthestPoints(points, 3),
    topK: (sd, { x, ids }) => sd.topK(x, 2, { index: ids }),
    linear: (sd, { points }) => sd.linear(points, [[1, 2, 3]]),
    add: (sd, { x, ids }) => sd.add(x, ids),
    accumulate: async (sd, { x, ids }, hold) => {
      const totals = hold(await sd.accumulator('mean', { skipNaN: true }));
      await sd.accumulate(totals, x, { keys: ids });
      return totals.result().values;
    },
    edgeDistances: async (sd, { points, ids }, hold) => {
      const g = hold(await sd.graph({ size: rows, source: ids, target: ids }));
      return sd.edgeDistances(g, 'l1', { value: points });
    },
    upload: async (sd, { x }, hold) => hold(await sd.upload(x)).download(),
    propagate: async (sd, { x, ids }, hold) =>
      sd.propagate(hold(await sd.graph({ size: rows, source: ids, target: ids })), 'max', { value: x }),
  });

  test.each(CALLS)('%s gives the bits that it gives for dense inputs', (_, call) =>
    withHandles(async (hold) => {
      const expected = await call(blocking, dense, hold);
      for (const library of [blocking, promising]) {
        expect(bitMismatch(await call(library, columns, hold), expected)).toBeUndefined();
      }
    }),
  );
});

test('a parameter of a metric may be a column', () => {
  const V = new arrow.Vector([chunkOf(new arrow.Int32(), [4]), chunkOf(new arrow.Int32(), [1])]);
  expect(cdist([0, 0], [6, 4], 'seuclidean', { V }).toArray()).toBe(5);
});

describe('errors', () => {
  const big = chunkOf(new arrow.Int64(), [1n, null, 2n ** 60n + 1n]);
  const codes = (values) =>
    chunkOf(new arrow.Dictionary(new arrow.Float32(), new arrow.Int8()), values, {
      dictionary: arrow.makeVector(Float32Array.of(5, 6)),
    });

  test.each([
    ['Utf8.*factorize', arrow.vectorFromArray(['a'])],
    ['Utf8', flechette.columnFromArray(['a'], flechette.utf8())],
    ['List', arrow.vectorFromArray([[1], [2, 3]])],
    ['Struct', flechette.columnFromArray([{ a: 1 }])],
    ['Decimal', flechette.columnFromArray([1.5], flechette.decimal(5, 2))],
    [
      'Union',
      flechette.columnFromArray(
        [1, null],
        flechette.union(0, [flechette.int8()], [0], () => 0),
      ),
    ],
    ['Null', arrow.makeData({ type: new arrow.Null(), length: 2 })],
    ['a table.*getChild', arrow.tableFromArrays({ a: [1] })],
    ['a table.*getChild', flechette.tableFromArrays({ a: [1] })],
  ])('another type is named: %s', (name, x) => {
    expect(() => sum(x)).toThrow(new RegExp(`x is.* ${name}`));
  });

  test('an index has no nulls or booleans', () => {
    expect(() => scatter([1, 2], chunkOf(new arrow.Int32(), [0, null]))).toThrow(/index\[1\] is NaN/);
    expect(() => gather([1, 2], chunkOf(new arrow.Bool(), [0, 1]))).toThrow(/booleans/);
  });

  test('an integer beyond 2^53 is rounded only on request', () => {
    expect(() => reduce(big, 'max')).toThrow(/x\[2\] is 1152921504606846977.*tensor\(x/);
    expect(tensor(big, { dtype: 'float64' }).toArray()).toEqual([1, NaN, 2 ** 60]);
    const unsigned = chunkOf(new arrow.Uint64(), [null, 2n ** 64n - 1n]);
    expect(tensor(unsigned, { dtype: 'float64' }).toArray()).toEqual([NaN, 2 ** 64]);
  });

  test('a code must be in its dictionary', () => {
    expect(() => sum(codes([0, 2]))).toThrow(/x\[1\] has code 2.*2 entries/);
    expect(() => sum(codes([-1]))).toThrow(/x\[0\] has code -1/);
  });

  test('a buffer that is too short is never read', () => {
    const type = new arrow.Int32();
    const data = new Int32Array(20);
    for (const damage of [{ length: 21 }, { nullCount: 1, nullBitmap: new Uint8Array(2) }]) {
      expect(() => sum(arrow.makeData({ type, data, ...damage }))).toThrow(/damaged/);
    }
  });

  test('out may not overlap a column', () => {
    const x = chunkOf(new arrow.Float64(), [1, null]);
    expect(() => sum(x, { axis: [], out: x.values })).toThrow(/overlaps/);
  });
});
