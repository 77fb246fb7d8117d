// cdist, pdist and pairedDistances against the reference, with the kernels that the planner chooses.
import * as promised from 'segdist';
import { cdist, pairedDistances, pdist } from 'segdist/sync';
import { checkCdist, checkPairedDistances, checkSelfDistances } from '../support/distances.js';
import { METRICS_AND_DTYPES } from '../support/metrics.js';
import { checkSame } from '../support/neighbours.js';
import { withPointSet } from '../support/point-sets.js';
import { forEachProblem, forProblems } from '../support/properties.js';
import { createProblem, DATA_KINDS } from '../support/rows.js';
import { withThreads } from '../support/threads.js';

describe.each(METRICS_AND_DTYPES)('%s in %s', (metric, dtype) => {
  test('cdist of a few rows keeps its bounds', () => {
    forProblems({ metric, dtype, m: [1, 6], n: [1, 12], width: [1, 40], runs: 30 }, checkCdist);
  });

  test('cdist of many rows keeps them on every kind of hard data', () => {
    const shapes = DATA_KINDS.map((kind, i) => ({
      kind,
      m: 24 + (i % 5),
      n: 25 + i,
      width: [3, 14, 37][i % 3],
    }));
    forEachProblem({ metric, dtype }, shapes, checkCdist);
  });

  test('cdist(x, x) has an exact diagonal and, but for kl, is exactly symmetric and matches pdist', () => {
    forProblems({ metric, dtype, m: [0, 0], n: [1, 45], width: [1, 30], runs: 8 }, checkSelfDistances);
  });

  test('pairedDistances keeps them row against row, and for a single row on either side', () => {
    forProblems({ metric, dtype, m: [1, 40], n: [1, 40], width: [1, 40], runs: 15 }, checkPairedDistances);
  });

  test('a PointSet gives the distances of its rows, to a single query too', () => {
    const shapes = [1, 30].map((m) => ({ m, n: 150 }));
    forEachProblem({ metric, dtype, kind: 'clusters', width: 13 }, shapes, (problem) =>
      withPointSet(problem, (y) => checkCdist(problem, { y, budget: 5e3 })),
    );
  });

  test('matrices of several tasks and blocks are right', () => {
    const common = { metric, dtype, kind: 'near-duplicates', width: 20 };
    forEachProblem(common, [{ m: 330, n: 700 }], checkCdist);
    forEachProblem(common, [{ m: 0, n: 530 }], checkSelfDistances);
  });

  test('inputs long enough to be streamed are right', () => {
    forEachProblem(
      { metric, dtype, width: 19 },
      [
        { m: 1, n: 4001 },
        { m: 3, n: 4001 },
      ],
      checkCdist,
    );
    forEachProblem({ metric, dtype, width: 19 }, [{ m: 2503, n: 2503 }], checkPairedDistances);
  });
});

describe.each(['euclidean', 'cosine', 'cityblock', 'kl'])('%s on large inputs', (metric) => {
  const common = { metric, dtype: 'float32', kind: 'clusters' };

  test('is right when tasks split the columns', () => {
    forEachProblem(common, [{ m: 66, n: 2600, width: 200 }], checkCdist);
    forEachProblem(common, [{ m: 0, n: 700, width: 700 }], checkSelfDistances);
  });

  test('keeps its accuracy along rows of 20,000 values', () => {
    const shapes = [1, 24].map((m) => ({ m, n: 24, width: 20001, kind: 'offset' }));
    forEachProblem(common, shapes, checkCdist);
  });

  test('gives the same bits at any thread count, async or sync', async () => {
    const { x, y } = createProblem({ ...common, seed: 1, m: 300, n: 900, width: 130 });
    const want = await withThreads(1, () => cdist(x, y, metric));
    checkSame('sync', (await withThreads(3, () => cdist(x, y, metric))).data, want.data);
    checkSame('async', (await withThreads(2, () => promised.cdist(x, y, metric))).data, want.data);
  });
});

test('streamed integer rows are converted on the way', () => {
  const problem = createProblem({
    seed: 1,
    metric: 'euclidean',
    dtype: 'float32',
    kind: 'whole numbers',
    m: 2,
    n: 9000,
    width: 7,
  });
  checkCdist(problem, { y: { ...problem.y, data: Int8Array.from(problem.y.data) } });
});

test('no rows give an empty result', () => {
  const none = { data: new Float32Array(0), shape: [0, 2] };
  expect(cdist(none, [[1, 2]]).shape).toEqual([0, 1]);
  expect(cdist([[1, 2]], none).shape).toEqual([1, 0]);
  expect(pdist(none).shape).toEqual([0]);
  expect(pairedDistances(none, none).shape).toEqual([0]);
});

describe('kl', () => {
  test('takes p = 0 as adding nothing, and p > 0 = q as infinite however small p is', () => {
    const rows = { data: Float32Array.of(1, 0, 1, 1e-44, 1, 1), shape: [3, 2] };
    const [first, second] = cdist(rows, rows, 'kl').toArray();
    expect(first[2]).toBeCloseTo(Math.LN2, 5);
    expect(second[0]).toBe(Infinity);
  });

  test('is right for a share below the normal range of float64', () => {
    expect(cdist([1, 1], [1, 1e-320], 'kl').toArray()).toBeCloseTo(-Math.log(1e-320) / 2 - Math.LN2, 8);
    expect(cdist([1, 1], [1e200, 1e-200], 'kl').toArray()).toBeCloseTo(200 * Math.LN10 - Math.LN2, 8);
  });
});

test.each([
  ['kl', -1, /y\[2999\b.*-1/],
  ['kl_raft', -1, /y\[2999\b.*-1/],
  ['haversine', 45, /y\[2999\b.*degrees/],
])('%s names a value outside its domain in the last of many rows', (metric, value, message) => {
  const { x, y } = createProblem({ seed: 1, metric, dtype: 'float32', m: 30, n: 3000, width: 200 });
  y.data[2999 * y.shape[1]] = value;
  expect(() => cdist(x, y, metric)).toThrow(message);
});
