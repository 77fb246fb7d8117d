// Which scan the planner chooses, and that each gives the same bits when it is forced.
import { METRICS_AND_DTYPES } from '../support/metrics.js';
import { checkSameResults, createFilters, FILTER_KINDS, radiusHolding } from '../support/neighbours.js';
import { forProblems } from '../support/properties.js';
import { createProblem } from '../support/rows.js';
import { chosenMethod, planned, withMethod } from './support/planner.js';

const { knn, knnGraph, pointSet, radius } = planned;

test.each([
  ['SCAN_PAIRS', 'one query against a matrix', { m: 1 }],
  ['SCAN_PAIRS', 'one query against a matrix of narrow rows', { m: 1, width: 3 }],
  ['SCAN_TILES', 'a few queries against a matrix', { m: 15 }],
  ['SCAN_PREFILTER', 'enough queries to pay for quantizing', { m: 16 }],
  ['SCAN_TILES', 'rows too narrow for the prefilter', { m: 16, width: 23 }],
  ['SCAN_TILES', 'a k that leaves the prefilter little to rule out', { m: 16, k: 200 }],
  ['SCAN_TILES', 'a metric with no geometry', { m: 16, metric: 'canberra' }],
  ['SCAN_PREFILTER', 'one query against a set', { set: {} }],
  ['SCAN_PREFILTER', 'one query against float16', { set: { storage: 'float16' } }],
  ['SCAN_PREFILTER', 'one query against int8', { set: { storage: 'int8' } }],
  ['SCAN_PAIRS', 'a few points of a set', { set: {}, only: [1, 2, 3] }],
  ['SCAN_TILES', 'one query against a set that keeps panels', { set: {}, metric: 'kl' }],
  ['SCAN_PAIRS', 'one query against a set that keeps none', { set: {}, metric: 'canberra', width: 128 }],
])('%s serves %s', (method, _, { metric = 'cosine', m = 1, width = 24, k = 3, set, only }) => {
  const { x, y } = createProblem({ seed: 1, metric, dtype: 'float32', m, n: 1000, width });
  const points = set ? pointSet(y, { metric, ...set }) : y;
  knn(x, points, k, { metric, only });
  expect(chosenMethod()).toBe(method);
  points.dispose?.();
});

test.each(METRICS_AND_DTYPES)('every scan gives the same bits for %s in %s', (metric, dtype) => {
  const taken = new Set();
  forProblems({ metric, dtype, m: [5, 12], n: [1, 90], width: [1, 40], runs: 4 }, (problem) => {
    const { x, y, random } = problem;
    const options = { metric, ...problem.options };
    const filtered = { ...options, ...createFilters(problem, random.pick(FILTER_KINDS)) };
    const r = radiusHolding(problem, 0.2);
    const loop = random.chance(0.5);
    for (const search of [
      () => knn(x, y, 4, filtered),
      () => radius(x, y, r, filtered),
      () => knnGraph(y, 2, { ...options, loop }),
    ]) {
      const [want, ...others] = ['SCAN_PAIRS', 'SCAN_TILES', 'SCAN_PREFILTER'].map((method) => {
        const found = withMethod(method, search);
        taken.add(chosenMethod());
        return found;
      });
      for (const found of others) checkSameResults(found, want);
    }
  });
  expect(taken.has('SCAN_PAIRS') && taken.has('SCAN_TILES')).toBe(true);
  expect(taken.has('SCAN_PREFILTER')).toBe(['euclidean', 'sqeuclidean', 'cosine', 'dot'].includes(metric));
});
