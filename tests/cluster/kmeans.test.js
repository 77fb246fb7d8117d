import { readFileSync } from 'node:fs';
import * as promising from 'segdist';
import { info, kmeans, knn, upload } from 'segdist/sync';
import { ENTRIES, withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';
import { createRandom } from '../support/random.js';
import { withThreads } from '../support/threads.js';
import { assign, blobs, lloyd, matrix, rowsOf, squaredDistance } from './support.js';

const head = ({ data, shape: [, width] }, n) => ({ data: data.slice(0, n * width), shape: [n, width] });
const total = (values) => values.reduce((sum, x) => sum + x, 0);
const largestDifference = (a, b) => a.reduce((most, x, i) => Math.max(most, Math.abs(x - b[i])), 0);

describe('agrees with scikit-learn from the same start', () => {
  const { cases } = JSON.parse(readFileSync(new URL('scikit-learn.json', import.meta.url), 'utf8'));

  test.each(cases)('$name', ({ n, width, k, tolerance, maxIterations, stray, ...want }) => {
    for (const [Type, digits] of [
      [Float64Array, 11],
      [Float32Array, 6],
    ]) {
      let state = 1;
      const x = matrix(n, width, () => (state = (state * 48271) % 2147483647) / 2147483647, Type);
      const init = head(x, k);
      if (stray) init.data.fill(50, width, 2 * width);
      const { centroids, labels, inertia, iterations } = kmeans(x, k, { init, tolerance, maxIterations });
      expect(iterations).toBe(want.iterations);
      expect(labels.data.join('')).toBe(want.labels);
      expect(largestDifference(want.centroids, centroids.data)).toBeCloseTo(0, digits);
      expect(inertia / want.inertia).toBeCloseTo(1, digits);
    }
  });
});

describe("runs Lloyd's rounds exactly", () => {
  // Each strains a different one of the bounds by which distances are skipped.
  const KINDS = {
    'overlapping blobs': (random, n, width, Type) => blobs(random, width, 8, 1)(n, Type),
    'tight blobs far apart': (random, n, width, Type) => blobs(random, width, 3, 1e4)(n, Type),
    'points far from the origin': (random, n, width, Type) =>
      matrix(n, width, () => 1e4 + random.normal(), Type),
    'one dominant column': (random, n, width, Type) =>
      matrix(n, width, (_, column) => random.normal() * (column ? 1 : 1e3), Type),
    'an outlier': (random, n, width, Type) =>
      matrix(n, width, (row) => random.normal() * (row === n - 1 ? 1e12 : 1), Type),
    'ties and duplicates': (random, n, width, Type) =>
      matrix(n, width, (_, column) => (column < 2 ? random.int(1, 4) : 1), Type),
  };

  test.each(Object.keys(KINDS))('on %s', (kind) =>
    forSeeds(14, (random) => {
      const [n, width] = [random.int(40, 250), random.pick([1, 2, 3, 7, 23, 24, 33, 70])];
      const hasTies = kind === 'ties and duplicates';
      const Type = hasTies ? Float32Array : random.pick([Float32Array, Float64Array]);
      const x = KINDS[kind](random, n, width, Type);
      const k = random.pick([1, 2, 5, 16, 17, 37]);
      const spherical = kind === 'overlapping blobs' && width > 1 && random.chance(0.5);
      const options = { init: head(x, k), maxIterations: random.int(0, 8), tolerance: 0 };
      const got = kmeans(x, k, { ...options, metric: spherical ? 'cosine' : 'euclidean' });
      const want = lloyd(x, options.init, options.maxIterations, spherical);
      const peak = want.centroids.flat().reduce((most, value) => Math.max(most, Math.abs(value)));
      expect([...got.labels.data]).toEqual(want.labels);
      expect(largestDifference(want.centroids.flat(), got.centroids.data) / peak).toBeCloseTo(
        0,
        Type === Float32Array ? 6 : 13,
      );
      const inertia = total(want.squares) / (spherical ? 2 : 1);
      expect(Math.abs(got.inertia - inertia)).toBeLessThanOrEqual(1e-6 * inertia);
    }),
  );

  test.each([3, 32])('with more centroids than one tile takes, at width %i', (width) => {
    const x = blobs(createRandom(width), width, 50, 2)(1500);
    const { centroids, labels } = kmeans(x, 530, { init: head(x, 530), maxIterations: 4 });
    expect([...labels.data]).toEqual(assign(rowsOf(x), rowsOf(centroids)).labels);
  });

  test.each([
    [Float32Array, 100],
    [Float32Array, -100],
    [Float64Array, 1000],
    [Float64Array, -900],
  ])('alike at any scale: %p times 2^%i', (Type, power) => {
    for (const width of [3, 30]) {
      const x = blobs(createRandom(1), width, 6, 2)(300, Type);
      const scaled = { ...x, data: x.data.map((value) => value * 2 ** power) };
      const [got, want] = [kmeans(scaled, 6), kmeans(x, 6)];
      expect(got.labels).toEqual(want.labels);
      expect(got.centroids.data).toEqual(want.centroids.data.map((value) => value * 2 ** power));
      expect(kmeans(scaled, 6, { metric: 'cosine' }).labels).toEqual(
        kmeans(x, 6, { metric: 'cosine' }).labels,
      );
    }
  });
});

describe('k-means++', () => {
  test.each([2, 48])('finds each of many blobs, at width %i', (width) => {
    const x = blobs(createRandom(2), width, 20, 300)(2000);
    // Points about their own centre have a variance of 0.96 a column.
    for (const seed of [0, 1, 2]) expect(kmeans(x, 20, { seed }).inertia).toBeLessThan(2000 * width);
  });

  test('draws distinct points, as the seed decides', () => {
    const x = blobs(createRandom(3), 4, 1, 1)(200);
    const start = (seed) => kmeans(x, 30, { seed, maxIterations: 0 }).centroids;
    expect(start(undefined)).toEqual(start(0));
    expect(start(2 ** 40)).not.toEqual(start(0));
    expect(new Set(rowsOf(start(5)).map(String)).size).toBe(30);
    expect(assign(rowsOf(start(5)), rowsOf(x)).squares).toEqual(Array(30).fill(0));
  });

  test('copes with fewer distinct points than clusters', () => {
    const { inertia, labels, centroids } = kmeans(
      [
        [1, 1],
        [2, 2],
        [1, 1],
        [2, 2],
      ],
      4,
    );
    expect(inertia).toBe(0);
    expect([...labels.data].map((label) => centroids.toArray()[label])).toEqual([
      [1, 1],
      [2, 2],
      [1, 1],
      [2, 2],
    ]);
  });
});

test('given centroids label fewer rows than there are clusters', () => {
  const options = { init: [[0], [10], [20]], maxIterations: 0 };
  const { centroids, labels, inertia } = kmeans([[12]], 3, options);
  expect([centroids.toArray(), labels.toArray(), inertia]).toEqual([options.init, [1], 4]);
  expect(kmeans({ data: [], shape: [0, 1] }, 3, options).labels.toArray()).toEqual([]);
});

test('by cosine, centroids have unit length, and a zero row is at distance 1 from them all', () => {
  const x = [
    [0, 0],
    [3, 0],
    [0, 0],
    [0, 5],
    [7, 0],
    [0, 0.1],
  ];
  for (let seed = 0; seed < 6; seed++) {
    const { centroids, labels, inertia } = kmeans(x, 2, { metric: 'cosine', seed });
    expect(centroids.toArray().sort()).toEqual([
      [0, 1],
      [1, 0],
    ]);
    expect(labels.data).toEqual(knn(x, centroids, 1, { metric: 'cosine' }).indices.data);
    expect(inertia).toBe(2);
  }
});

test.each([
  [3, 30_000],
  [40, 8000],
])('gives the same bits on any number of threads, at width %i', async (width, n) => {
  const x = blobs(createRandom(4), width, 30, 1)(n, Float64Array);
  const options = { maxIterations: 6 };
  const want = await withThreads(1, () => kmeans(x, 24, options));
  expect(await withThreads(3, () => promising.kmeans(x, 24, options))).toEqual(want);
  expect(await withThreads(2, () => kmeans(x, 24, options))).toEqual(want);
  const squares = rowsOf(x).map((row, i) =>
    squaredDistance(row, want.centroids.data.subarray(want.labels.data[i] * width)),
  );
  expect(want.inertia / total(squares)).toBeCloseTo(1, 10);
});

describe.each(ENTRIES)('%s', (_, sd) => {
  const x = blobs(createRandom(5), 32, 10, 1)(6000);
  const refusal = (...args) => expect((async () => sd.kmeans(...args))()).rejects;

  test('takes any input form, changes none, and can keep its results', () =>
    withHandles(async (hold) => {
      const bytes = { data: Uint8Array.of(0, 2, 10, 14), shape: [4, 1] };
      const init = hold(upload({ data: Float32Array.of(0, 1), shape: [2, 1] }));
      const kept = await sd.kmeans(hold(upload(bytes)), 2, { init, keep: true });
      [kept.centroids, kept.labels].forEach(hold);
      const copied = await sd.kmeans([[0], [2], [10], [14]], 2, { init });
      expect([kept.centroids.dtype, copied.centroids.dtype]).toEqual(['float32', 'float64']);
      expect(kept.centroids.download().toArray()).toEqual([[1], [12]]);
      expect(kept.labels.download()).toEqual(copied.labels);
      expect([kept.inertia, kept.iterations]).toEqual([10, 3]);
      expect(init.download().toArray()).toEqual([[0], [1]]);
    }));

  test('reports progress, and frees its memory when it is aborted', async () => {
    const fractions = [];
    await sd.kmeans(x, 20, { maxIterations: 10, onProgress: (fraction) => fractions.push(fraction) });
    expect(fractions.length).toBeGreaterThan(5);
    expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
    expect(fractions.at(-1)).toBe(1);

    const { used } = info().memory;
    const controller = new AbortController();
    let last = 0;
    const onProgress = (fraction) => (last = fraction) > 0.1 && controller.abort(new Error('enough'));
    await refusal(x, 20, { signal: controller.signal, onProgress }).toThrow('enough');
    expect(last).toBeLessThan(0.5);
    expect(info().memory.used).toBe(used);
  });

  test.each([
    [[[[1], [NaN], [Infinity]], 1], 'RangeError', 'x[1] holds a NaN or an infinity'],
    [[[[1, 2, -Infinity]], 1, { metric: 'cosine' }], 'RangeError', 'x[0] holds a NaN or an infinity'],
    [[[[1], [2]], 3], 'RangeError', 'k is 3, but x has only 2 rows'],
    [[[[1], [2]], 0], 'RangeError', 'k is 0'],
    [[[1, 2], 1], 'RangeError', 'x has shape [2]'],
    [[[[1], [2]], 2, { init: [[1]] }], 'RangeError', 'init has shape [1,1], but must have shape [2,1]'],
    [[[[1], [2]], 2, { init: [[1], [NaN]] }], 'RangeError', 'init[1] is no centroid'],
    [[[[1], [2]], 1, { init: [[0]], metric: 'cosine' }], 'RangeError', 'not all zeros'],
    [[[[1], [2]], 1, { init: 'k-means++' }], 'TypeError', 'leave it out for k-means++'],
    [[[[1], [2]], 1, { metric: 'dot' }], 'TypeError', 'expected one of euclidean, cosine'],
    [[[[1], [2]], 1, { tolerance: -1 }], 'RangeError', 'tolerance is -1'],
    [[[[1], [2]], 1, { seed: 0.5 }], 'RangeError', 'seed is 0.5'],
    [[[[1], [2]], 1, { maxIterations: -1 }], 'RangeError', 'maxIterations is -1'],
    [[[[1], [2]], 1, { out: new Float64Array(1) }], 'TypeError', 'out takes a single result'],
  ])('refuses %j', (args, name, message) =>
    refusal(...args).toMatchObject({ name, message: expect.stringContaining(message) }),
  );
});
