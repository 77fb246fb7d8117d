// How each storage rounds rows, what it refuses, and that search is exact for what it keeps.
import { knn, pointSet, tensor } from 'segdist/sync';
import { checkCdist } from '../support/distances.js';
import { checkKnn, checkRadius, checkSame, radiusHolding } from '../support/neighbours.js';
import { forEachProblem, forProblems } from '../support/properties.js';
import { createRandom, filled } from '../support/random.js';
import { DATA_KINDS } from '../support/rows.js';

function stored(rows, storage) {
  const set = pointSet(rows, { storage });
  const { data } = set.get(set.ids());
  set.dispose();
  return data;
}

const asRows = (data, width) => ({ data, shape: [data.length / width, width] });

describe('float16', () => {
  const halves = filled(Uint16Array, 0x7c00, (bits) => bits);
  const values = Float64Array.from(tensor({ data: halves, shape: [0x7c00], dtype: 'float16' }).toArray());

  test('keeps every value that it has', () => {
    const all = Float64Array.from([...values, ...values.map((x) => -x), Infinity, -Infinity, NaN]);
    checkSame('rows', stored(asRows(all, 1), 'float16'), all);
    checkSame('rows', stored({ ...asRows(halves, 31), dtype: 'float16' }, 'float16'), values);
  });

  test.each([
    [Float32Array, 2 ** -22],
    [Float64Array, 2 ** -50],
  ])('rounds %p once, to nearest and ties to even', (Type, nudge) => {
    const halfway = (factor) => filled(Type, 0x7bff, (i) => ((values[i] + values[i + 1]) / 2) * factor);
    const rounded = (factor) => stored(asRows(halfway(factor), 1), 'float16');
    checkSame('below', rounded(1 - nudge), values.subarray(0, -1));
    checkSame('above', rounded(1 + nudge), values.subarray(1));
    checkSame(
      'ties',
      rounded(1),
      filled(Array, 0x7bff, (i) => values[i + (i % 2)]),
    );
  });
});

describe('int8', () => {
  test('keeps whole numbers that fit', () => {
    const bytes = filled(Int8Array, 256 * 3, (i) => i);
    checkSame('rows', stored(asRows(bytes, 3), 'int8'), bytes);
  });

  test.each([1, 3, 4, 21, 5000])(
    'is within 1/254 of the largest of %i values, and keeps what it gave',
    (width) => {
      const random = createRandom(width);
      const scales = [1e-30, 1e-3, 1, 300, 1e30, 3.4e38];
      const data = filled(
        Float32Array,
        6 * width,
        (i) => random.uniform(-1, 1) * scales[Math.floor(i / width)],
      );
      const got = stored(asRows(data, width), 'int8');
      for (let at = 0; at < data.length; at += width) {
        const row = data.subarray(at, at + width);
        const error = Math.max(...row.map((x, i) => Math.abs(x - got[at + i])));
        expect(error).toBeLessThanOrEqual((Math.max(...row.map(Math.abs)) / 254) * 1.0001);
      }
      checkSame('again', stored(asRows(got, width), 'int8'), got);
    },
  );
});

test.each([
  ['float16', 65520, 'points[1][0] is 65520, which storage float16 cannot hold'],
  ['float16', -1e300, 'points[1][0] is -1e+300, which storage float16 cannot hold'],
  ['int8', NaN, 'points[1][0] is NaN, which storage int8 cannot hold'],
  ['int8', Infinity, 'points[1][0] is Infinity, which storage int8 cannot hold'],
  ['int8', 1e39, 'points[1][0] is 1e+39, which storage int8 cannot hold'],
  ['float32', 1e39, 'points[1][0] is 1e+39, which'],
  ['int16', 1, "unknown storage 'int16'"],
])('%s refuses %d', (storage, value, message) => {
  expect(() => pointSet([[1], [value]], { storage })).toThrow(message);
});

test('a set that began with integers refuses what it would round, unless it was given a storage', () => {
  const [chosen, given] = [{}, { storage: 'float32' }].map((options) =>
    pointSet([Uint8Array.of(1)], options),
  );
  for (const row of [[0.1], Int32Array.of(2 ** 24 + 1), Float64Array.of(1700000001)]) {
    expect(() => chosen.add(row)).toThrow(/would be rounded.*storage/);
    given.add(row);
  }
  chosen.add([[0.5], [NaN], [2 ** 30]]);
  expect([chosen.size, given.size]).toEqual([4, 4]);
  for (const set of [chosen, given]) set.dispose();
});

test('haversine refuses int8, whose rounding could take a place beyond a pole', () => {
  const options = { metric: 'haversine', degrees: 'lng,lat', storage: 'int8' };
  expect(() => pointSet([[179, 90]], options)).toThrow('haversine needs floats');
});

test('bithamming takes no storage', () => {
  expect(() => pointSet([[1]], { metric: 'bithamming', storage: 'int8' })).toThrow(
    'storage is not an option',
  );
});

/** Calls `use` with a set of the problem's points, and the problem as that set holds it. */
function withStored(problem, storage, use) {
  const { metric, options, y } = problem;
  const most = storage === 'float16' ? 6e4 : 3e38;
  const data = y.data.map((value) => (Math.abs(value) <= most ? value : 1));
  const set = pointSet({ ...y, data }, { metric, storage, ...options });
  use(set, { ...problem, y: set.get(set.ids()) });
  set.dispose();
}

describe.each(['float16', 'int8'])('search in %s is exact', (storage) => {
  describe.each(['euclidean', 'cosine', 'dot'])('under %s', (metric) => {
    test('on every kind of data', () => {
      const shapes = DATA_KINDS.map((kind, i) => ({ kind, m: 1 + (i % 5), n: 400 + i, width: 24 + 3 * i }));
      forEachProblem({ metric, dtype: 'float32' }, shapes, (given) =>
        withStored(given, storage, (set, problem) => {
          checkKnn(problem, { k: 5 }, set);
          checkRadius(problem, { r: radiusHolding(problem, 0.02) }, set);
        }),
      );
    });

    test('and scores few points, also away from the origin', () => {
      const shapes = [24, 31, 32, 33, 129, 1030].map((width, i) => ({ width, m: 1 + i, n: 600 + i }));
      forEachProblem({ metric, dtype: 'float32' }, shapes, (given) => {
        if (metric === 'euclidean')
          for (const { data } of [given.x, given.y]) data.set(data.map((x) => x + 20));
        withStored(given, storage, (set, problem) => {
          checkKnn(problem, { k: 3 }, set);
          expect(set.stats.scored / set.stats.pairs).toBeLessThan(0.15);
        });
      });
    });
  });

  test.each(['cityblock', 'correlation', 'mahalanobis'])('under %s, which has no prefilter', (metric) => {
    const sizes = { m: [1, 30], n: [1, 200], width: [2, 12], kinds: ['normal', 'offset'], runs: 4 };
    forProblems({ metric, dtype: 'float32', ...sizes }, (given) =>
      withStored(given, storage, (set, problem) => {
        checkKnn(problem, { k: 5 }, set);
        checkCdist(problem, { y: set, budget: 2e4 });
      }),
    );
  });
});

test('queries are not rounded to the storage', () => {
  const set = pointSet([[1]], { storage: 'int8' });
  expect(knn([1.25], set, 1).distances.toArray()).toEqual([0.25]);
  set.dispose();
});
