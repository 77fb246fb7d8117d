// knn, radius and knnGraph against a sort of every distance, bit for bit.
import * as promised from 'segdist';
import { knn, knnGraph, radius } from 'segdist/sync';
import { METRICS_AND_DTYPES, rowOf } from '../support/metrics.js';
import {
  checkKnn,
  checkKnnGraph,
  checkRadius,
  checkSame,
  checkSameResults,
  createBatch,
  createFilters,
  FILTER_KINDS,
  radiusHolding,
} from '../support/neighbours.js';
import { forEachProblem, forProblems } from '../support/properties.js';
import { createRandom, filled } from '../support/random.js';
import { createProblem, matrixOf } from '../support/rows.js';
import { withThreads } from '../support/threads.js';

const anyFilters = (problem) => createFilters(problem, problem.random.pick(FILTER_KINDS));

describe.each(METRICS_AND_DTYPES)('%s in %s', (metric, dtype) => {
  const sizes = { metric, dtype, m: [1, 45], n: [1, 130], width: [1, 20] };

  test('knn gives the k nearest in order, with ties to the lower index and padding beyond n', () => {
    forProblems({ ...sizes, runs: 8 }, (problem) => {
      checkKnn(problem, { k: problem.random.pick([1, 2, 10, problem.y.shape[0] + 2]) });
    });
  });

  test('knn meets only the points that the mask and the batches allow', () => {
    forProblems({ ...sizes, runs: 5 }, (problem) => {
      checkKnn(problem, { k: 4, ...createFilters(problem, problem.random.pick(FILTER_KINDS.slice(1))) });
    });
  });

  test('radius gives all within r, r itself included, or the maxNeighbors nearest', () => {
    forProblems({ ...sizes, runs: 6 }, (problem) => {
      const { random } = problem;
      const r = radiusHolding(problem, random.pick([0, 0.1, 0.5]));
      checkRadius(problem, { r, maxNeighbors: random.pick([undefined, 1, 7]), ...anyFilters(problem) });
    });
  });

  test('knnGraph leaves each point out by position, or with loop puts it first among equals', () => {
    forProblems({ ...sizes, n: [1, 50], runs: 5 }, (problem) => {
      const { random, y } = problem;
      const batch = random.chance(0.5) ? createBatch(random, y.shape[0], 2) : undefined;
      checkKnnGraph(problem, { k: random.pick([1, 3, 60]), loop: random.chance(0.5), batch });
    });
  });

  test('knn is right over several blocks, by tiles and from a stream', () => {
    const shapes = [
      { m: 25, n: 1030 },
      { m: 2, n: 3000 },
    ];
    forEachProblem({ metric, dtype, kind: 'clusters', width: 13 }, shapes, (problem) =>
      checkKnn(problem, { k: 9 }),
    );
  });
});

describe.each(['euclidean', 'dot', 'cityblock', 'hellinger'])('%s on large inputs', (metric) => {
  const problemOf = (shape) => createProblem({ seed: 1, metric, dtype: 'float32', ...shape });

  test('several tasks of queries share the points, under any filters', () => {
    const problem = problemOf({ m: 530, n: 300, width: 14 });
    for (const kind of FILTER_KINDS) checkKnn(problem, { k: 3, ...createFilters(problem, kind) });
  });

  test('streamed points obey any filters', () => {
    const problem = problemOf({ m: 3, n: 9000, width: 6 });
    const r = radiusHolding(problem, 0.05);
    for (const kind of [...FILTER_KINDS, 'mask', 'mask']) {
      checkKnn(problem, { k: 5, ...createFilters(problem, kind) });
      checkRadius(problem, { r, ...createFilters(problem, kind) });
    }
  });

  test('any k from 1 to beyond n is right among many ties', () => {
    const problem = problemOf({ kind: 'whole numbers', m: 24, n: 700, width: 4 });
    for (const k of [1, 13, 300, 699, 700, 701]) checkKnn(problem, { k });
  });

  test.each(['normal', 'whole numbers', 'unequal norms'])(
    'thousands of neighbours among %s rows are in order',
    (kind) => {
      const problem = problemOf({ kind, m: 7, n: 9000, width: 3 });
      for (const k of [40, 5000]) checkKnn(problem, { k });
      checkRadius(problem, { r: radiusHolding(problem, 0.7) });
    },
  );

  test.each([1, 2])(
    'hundreds of duplicates of width %i go by index, with a point first or left out',
    (width) => {
      const problem = problemOf({ kind: 'whole numbers', m: 24, n: 900, width });
      for (const k of [1, 7, 60]) {
        checkKnn(problem, { k });
        for (const loop of [false, true]) checkKnnGraph(problem, { k, loop });
      }
    },
  );

  test('a query gets the same answer alone as in a batch', () => {
    const { x, y } = problemOf({ kind: 'near-duplicates', m: 30, n: 900, width: 40 });
    const together = knn(x, y, 8, { metric });
    for (let i = 0; i < 30; i++) {
      const { indices, distances } = knn(rowOf(x, i), y, 8, { metric });
      checkSame('indices', indices.data, rowOf(together.indices, i));
      checkSame('distances', distances.data, rowOf(together.distances, i));
    }
  });

  // Few queries split the points among the threads; many split the queries.
  test.each([
    [7, 20000],
    [200, 4000],
  ])('%i queries get the same answer at any thread count, async or sync', async (m, n) => {
    const problem = problemOf({ kind: 'whole numbers', m, n, width: 48 });
    const { x, y } = problem;
    const r = radiusHolding(problem, 0.02);
    const mask = filled(Uint8Array, n, (i) => i % 7);
    const search = (verbs) =>
      Promise.all([
        verbs.knn(x, y, 20, { metric }),
        verbs.knn(x, y, 20, { metric, mask }),
        verbs.radius(x, y, r, { metric }),
        verbs.radius(x, y, r, { metric, maxNeighbors: 5 }),
      ]);
    const want = await withThreads(1, () => search({ knn, radius }));
    for (const [threads, verbs] of [
      [3, { knn, radius }],
      [2, promised],
    ]) {
      const got = await withThreads(threads, () => search(verbs));
      got.forEach((result, i) => checkSameResults(result, want[i]));
    }
  });
});

describe('results larger than the first guess', () => {
  const points = createProblem({ seed: 1, metric: 'euclidean', dtype: 'float32', m: 0, n: 1100, width: 3 }).y;

  test('radius finds them all', () => {
    const { offsets, indices, distances } = radius(points, points, Infinity);
    expect(offsets.data[1100]).toBe(1100 * 1100);
    checkSameResults({ indices, distances }, knn(points, points, 1100));
  });

  test('knnGraph finds them all', () => {
    const { source, distances } = knnGraph(points, 5000, { loop: true });
    checkSameResults({ indices: source, distances }, knn(points, points, 1100));
  });
});

describe('whole numbers', () => {
  const total = (a, b, term) => a.reduce((sum, value, i) => sum + term(value, b[i]), 0);
  const squares = (a, b) => total(a, b, (p, q) => (p - q) ** 2);

  test.each([
    ['sqeuclidean', squares],
    ['euclidean', (a, b) => Math.sqrt(squares(a, b))],
    ['cityblock', (a, b) => total(a, b, (p, q) => Math.abs(p - q))],
    ['dot', (a, b) => total(a, b, (p, q) => p * q)],
    ['hamming', (a, b) => total(a, b, (p, q) => p !== q) / a.length],
    ['jaccard', (a, b) => total(a, b, (p, q) => !p !== !q) / total(a, b, (p, q) => p !== 0 || q !== 0)],
  ])('give correctly rounded %s distances', (metric, exact) => {
    const random = createRandom(1);
    const [x, y] = [30, 400].map((count) => ({
      data: filled(Float32Array, count * 201, () => (random.chance(0.3) ? 0 : random.int(0, 255))),
      shape: [count, 201],
    }));
    const { indices, distances } = knn(x, y, 5, { metric });
    const want = Float32Array.from(indices.data, (j, at) => exact(rowOf(x, Math.floor(at / 5)), rowOf(y, j)));
    checkSame('distances', distances.data, want);
  });
});

test('knnGraph keeps tens of thousands of batches apart', () => {
  // Points i and i + half are a batch of their own.
  const half = 70000;
  const points = { data: filled(Float32Array, 2 * half, (i) => i % 11), shape: [2 * half, 1] };
  const { source } = knnGraph(points, 3, { batch: filled(Int32Array, 2 * half, (i) => -3 * (i % half)) });
  checkSame(
    'source',
    source.data,
    filled(Int32Array, 2 * half, (i) => (i + half) % (2 * half)),
  );
});

test.each([2, 300])('an async search of %i queries has read its inputs when it returns', async (m) => {
  const problem = createProblem({ seed: 1, metric: 'euclidean', dtype: 'float32', m, n: 20000, width: 8 });
  const { x, y } = problem;
  const filters = { ...createFilters(problem, 'batches'), mask: filled(Uint8Array, 20000, (i) => i % 3) };
  const want = knn(x, y, 3, filters);
  const pending = promised.knn(x, y, 3, filters);
  for (const input of [x.data, y.data, ...Object.values(filters)]) input.fill(0);
  checkSameResults(await pending, want);
});

test('streamed integer points at an odd address are converted, also through a mask', () => {
  const problem = createProblem({
    seed: 1,
    metric: 'dot',
    dtype: 'float32',
    kind: 'whole numbers',
    m: 2,
    n: 9000,
    width: 7,
  });
  const data = new Int8Array(problem.y.data.length + 1).subarray(1);
  data.set(problem.y.data);
  for (const mask of [undefined, filled(Array, 9000, (i) => i % 9 === 8)]) {
    checkKnn(problem, { k: 5, mask }, { ...problem.y, data });
  }
});

test('a NaN distance is never a neighbour, and an infinite one is', () => {
  const { indices, distances } = knn([0], [[NaN], [Infinity], [1]], 3);
  expect(indices.toArray()).toEqual([2, 1, -1]);
  expect(distances.toArray()).toEqual([1, Infinity, Infinity]);
  expect(radius([0], [[NaN], [Infinity], [1]], Infinity).indices.toArray()).toEqual([2, 1]);
});

test('radius rounds r to the dtype of the distances', () => {
  expect(radius([0], matrixOf([[0.1]], 'float32'), 0.1).indices.toArray()).toEqual([0]);
});

test('points that come ever nearer do not overflow the candidates', () => {
  const y = { data: filled(Float32Array, 5000, (i) => 5000 - i), shape: [5000, 1] };
  const x = { data: new Float32Array(24), shape: [24, 1] };
  checkKnn({ metric: 'euclidean', dtype: 'float32', x, y, options: {} }, { k: 40 });
});

test('a minkowski distance below the normal range is a neighbour', () => {
  const found = knn(matrixOf([[0], [0]], 'float32'), matrixOf([[1e-40], [1]], 'float32'), 1, {
    metric: 'minkowski',
    p: 0.5,
  });
  expect(found.indices.toArray()).toEqual([[0], [0]]);
});

test.each(['float32', 'float64'])(
  'mahalanobis finds every neighbour of nearly collinear %s rows',
  (dtype) => {
    const random = createRandom(1);
    for (const condition of [1e6, 1e9, 1e11, 1e13, 1e15]) {
      const row = (along) => [along, along + random.normal() / Math.sqrt(condition)];
      const [x, y] = [30, 30].map((count) =>
        matrixOf(
          filled(Array, count, () => row(random.normal())),
          dtype,
        ),
      );
      const VI = [
        [condition + 1, -condition],
        [-condition, condition],
      ];
      checkKnn({ metric: 'mahalanobis', dtype, x, y, options: { VI } }, { k: 25 });
    }
  },
);

test('knn finds neighbours at an infinite distance behind rows of NaN', () => {
  const queries = Array(32).fill([1, 1, 1, 1]);
  const points = Array.from({ length: 40 }, (_, i) => Float32Array.of(i < 3 ? NaN : 0, 1, 1, 1));
  const { indices, distances } = knn(queries, points, 3, { metric: 'kl' });
  expect(indices.toArray()).toEqual(Array(32).fill([3, 4, 5]));
  expect(distances.toArray()).toEqual(Array(32).fill([Infinity, Infinity, Infinity]));
});
