// PointSet: prepared once, grown by `add`, and as good as its plain rows in every verb.
import * as promised from 'segdist';
import { cdist, info, knn, knnGraph, pointSet, radius } from 'segdist/sync';
import { checkCdist } from '../support/distances.js';
import { METRICS_AND_DTYPES, rowOf } from '../support/metrics.js';
import {
  checkKnn,
  checkKnnGraph,
  checkRadius,
  checkSame,
  checkSameResults,
  createFilters,
  FILTER_KINDS,
  radiusHolding,
} from '../support/neighbours.js';
import { withPointSet } from '../support/point-sets.js';
import { forProblems } from '../support/properties.js';
import { createProblem, matrixOf, sliceRows } from '../support/rows.js';

test.each(METRICS_AND_DTYPES)('a set for %s in %s, whole or grown, serves every verb', (metric, dtype) => {
  forProblems({ metric, dtype, m: [1, 30], n: [1, 70], width: [1, 30], runs: 5 }, (problem) => {
    const filters = createFilters(problem, problem.random.pick(FILTER_KINDS));
    withPointSet(problem, (set) => {
      checkCdist(problem, { y: set, budget: 2e4 });
      checkKnn(problem, { k: 3, ...filters }, set);
      checkRadius(problem, { r: radiusHolding(problem, 0.2), ...filters }, set);
      checkKnnGraph(problem, { k: 2 }, set);
    });
  });
});

// The first has codes for the prefilter; the others have panels.
describe.each(['euclidean', 'cityblock', 'seuclidean', 'kl'])('a set for %s', (metric) => {
  const problemOf = (shape) => createProblem({ seed: 1, metric, dtype: 'float32', ...shape });

  test('is right after each row that is added, across panels and moves', () => {
    const problem = problemOf({ m: 3, n: 340, width: 24 });
    const set = pointSet(sliceRows(problem.y, 0, 300), { metric, ...problem.options });
    for (let n = 300; n < 340; n++) {
      expect(set.add(rowOf(problem.y, n))).toBe(n);
      // The newest row is among the queries, so it must be found.
      checkKnn(
        { ...problem, x: sliceRows(problem.y, n - 2, n + 1), y: sliceRows(problem.y, 0, n + 1) },
        { k: 2 },
        set,
      );
    }
    expect([set.size, set.dim]).toEqual([340, 24]);
    set.dispose();
  });

  test('serves many blocks, to one query or to several tasks of them', () => {
    for (const m of [1, 270]) {
      const problem = problemOf({ m, n: 1100, width: 25 });
      withPointSet(problem, (set) => {
        checkCdist(problem, { y: set });
        checkKnn(problem, { k: 4 }, set);
      });
    }
  });

  test('leaves calls in flight alone when it grows, moves or is disposed', async () => {
    const { x, y, options } = problemOf({ m: 150, n: 7000, width: 64 });
    const before = info().memory.used;
    const set = pointSet(sliceRows(y, 0, 3000), { metric, ...options });
    const sizes = [3001, 3006, 3500, 7000];
    const calls = sizes.map((size) => {
      set.add(sliceRows(y, set.size, size));
      return promised.knn(x, set, 5);
    });
    set.dispose();
    (await Promise.all(calls)).forEach((found, i) => {
      checkSameResults(found, knn(x, sliceRows(y, 0, sizes[i]), 5, { metric, ...options }));
    });
    expect(info().memory.used).toBe(before);
  });
});

test('an empty set has no neighbours', () => {
  const set = pointSet([]);
  expect(knn([1, 2], set, 2).indices.toArray()).toEqual([-1, -1]);
  expect(radius([1, 2], set, 9).offsets.toArray()).toEqual([0, 0]);
  expect(knnGraph(set, 2).source.shape).toEqual([0]);
  expect(cdist([[1, 2]], set).shape).toEqual([1, 0]);
  set.dispose();
});

test('an empty set takes its width and dtype from the first add, and converts what follows', () => {
  const set = pointSet([], { metric: 'cityblock' });
  expect(set.add(Float32Array.of(1, 2))).toBe(0);
  expect(set.add(matrixOf([[0.1, 0]], 'float64'))).toBe(1);
  expect([set.size, set.dim]).toEqual([2, 2]);
  const found = cdist(Float64Array.of(0, 0), set);
  expect(found.dtype).toBe('float32');
  checkSame('distances', found.data, [3, Math.fround(0.1)]);
  set.dispose();
});

test('a refused add leaves the set as it was', () => {
  const set = pointSet([[1, 1]], { metric: 'hellinger' });
  expect(() => set.add([1, 2, 3])).toThrow(/width 3/);
  expect(() => set.add([1, -1])).toThrow(/-1/);
  expect(set.add([1, 3])).toBe(1);
  expect(knn([2, 6], set, 3).indices.toArray()).toEqual([1, 0, -1]);
  set.dispose();
});

test('a set fixes its metric and the metric’s options', () => {
  const set = pointSet([[1, 1]], { metric: 'minkowski', p: 3 });
  expect(cdist([0, 0], set).toArray()[0]).toBeCloseTo(Math.cbrt(2), 10);
  expect(() => cdist([0, 0], set, 'cosine')).toThrow(/made for minkowski/);
  expect(() => knn([0, 0], set, 1, { p: 4 })).toThrow(/p differs/);
  set.dispose();
});

test('a set keeps its own copy of the rows and of V', () => {
  const [rows, V] = [matrixOf([[2, 0]], 'float64'), Float64Array.of(4, 1)];
  const set = pointSet(rows, { metric: 'seuclidean', V });
  rows.data.fill(9);
  V.fill(9);
  set.add([4, 0]);
  expect(cdist([0, 0], set).toArray()).toEqual([1, 2]);
  set.dispose();
});
