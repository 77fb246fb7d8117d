// The k-d tree against the scan, bit for bit, on points that are laid out to trouble it.
import * as promised from 'segdist';
import { createCloud, createCloudProblem, LAYOUT_NAMES, TREE_METRIC_NAMES } from '../support/clouds.js';
import {
  checkSameResults,
  createBatch,
  createFilters,
  FILTER_KINDS,
  radiusHolding,
} from '../support/neighbours.js';
import { forSeeds } from '../support/property.js';
import { createRandom, filled } from '../support/random.js';
import { withThreads } from '../support/threads.js';
import { chosenMethod, planned, withMethod } from '../search/support/planner.js';

const { configure, knn, knnGraph, pointSet, radius, radiusGraph } = planned;

function checkAgainstScan(search) {
  const found = withMethod('KD_TREE', search);
  expect(chosenMethod()).toBe('KD_TREE');
  checkSameResults(found, withMethod('SCAN_PAIRS', search));
}

/** A distance that occurs in the problem, so that some points lie exactly on the edge. */
function someRadius(problem) {
  const r = radiusHolding(problem, problem.random.pick([0, 0.01, 0.1, 0.6]));
  // An angle of π in float32 is a little more than a radius may be.
  return problem.metric === 'haversine' && !problem.options.unit ? Math.min(r, Math.PI) : r;
}

const SEARCHES = {
  knn(problem, options) {
    const { x, y, random } = problem;
    const k = random.pick([1, 1, 2, 3, 7, 8, 16, 64, 65, 90]);
    const filters = createFilters(problem, random.pick(['none', ...FILTER_KINDS]));
    return () => knn(x, y, k, { ...options, ...filters });
  },
  radius(problem, options) {
    const { x, y, random } = problem;
    const r = random.chance(0.7) ? someRadius(problem) : filled(Array, x.shape[0], () => someRadius(problem));
    const filters = createFilters(problem, random.pick(['none', ...FILTER_KINDS]));
    const maxNeighbors = random.pick([undefined, undefined, 1, 20, 100]);
    return () => radius(x, y, r, { ...options, ...filters, maxNeighbors });
  },
  graph(problem, options) {
    const { y, random } = problem;
    const batch = random.chance(0.3) ? createBatch(random, y.shape[0], 3) : undefined;
    const more = { ...options, batch, loop: random.chance(0.5) };
    const k = random.pick([1, 4, 7, 16]);
    const r = someRadius({ ...problem, x: y });
    return random.chance(0.6)
      ? () => knnGraph(y, k, more)
      : () => radiusGraph(y, r, { ...more, maxNeighbors: k });
  },
};

describe.each(LAYOUT_NAMES)('among %s points', (layout) => {
  test.each(TREE_METRIC_NAMES)('the tree finds what the scan does under %s', (metric) =>
    forSeeds(
      Number(process.env.RUNS ?? 2),
      (random) => {
        for (const [kind, makeSearch] of Object.entries(SEARCHES)) {
          const n = random.int(2, kind === 'graph' ? 300 : 1200);
          const problem = createCloudProblem(random, { metric, layout, m: 12, n });
          checkAgainstScan(makeSearch(problem, { metric, ...problem.options }));
        }
      },
      LAYOUT_NAMES.indexOf(layout) * 100 + TREE_METRIC_NAMES.indexOf(metric),
    ),
  );
});

test('the tree finds what the scan does at each width that it takes', () =>
  forSeeds(16, (random) => {
    const metric = random.pick(TREE_METRIC_NAMES);
    const shape = { m: 10, n: 500, width: random.int(6, 16) };
    const problem = createCloudProblem(random, { metric, layout: random.pick(LAYOUT_NAMES), ...shape });
    checkAgainstScan(SEARCHES.knn(problem, { metric, ...problem.options }));
  }));

const cloud = (count, width = 3, layout = 'scattered') =>
  createCloud(createRandom(count), layout, { dtype: 'float32', count, width });

test('a tree that is built in many tasks, with its queries in a tree of their own, finds the same', () => {
  const [x, y] = [cloud(8500, 2), cloud(9000, 2)];
  const found = knn(x, y, 2);
  expect(chosenMethod()).toBe('KD_TREE');
  checkSameResults(
    found,
    withMethod('SCAN_TILES', () => knn(x, y, 2)),
  );
  const batch = filled(Int32Array, 9000, (i) => (i < 4000 ? i >> 6 : 99 + (i % 2)));
  checkAgainstScan(() => knnGraph(y, 2, { batch }));
});

describe('the planner', () => {
  const y = cloud(20_000);
  const usesTree = (search) => (search(), chosenMethod() === 'KD_TREE');

  test('builds a tree for many queries, but never for one against a matrix', () => {
    expect(usesTree(() => knn(cloud(1000), y, 5))).toBe(true);
    expect(usesTree(() => knn(cloud(1), y, 5))).toBe(false);
    expect(usesTree(() => knn(cloud(1, 2), cloud(20_000, 2), 1, { metric: 'haversine' }))).toBe(false);
    expect(usesTree(() => knn(cloud(1), y, 1, { metric: 'minkowski', p: 3 }))).toBe(false);
  });

  test('builds none for wide rows, or a metric that is no norm', () => {
    expect(usesTree(() => knn(cloud(300, 16), cloud(5000, 16), 5))).toBe(false);
    expect(usesTree(() => knn(cloud(300), y, 5, { metric: 'cosine' }))).toBe(false);
    expect(usesTree(() => knn(cloud(300), cloud(2000), 5, { metric: 'minkowski', p: 0.5 }))).toBe(false);
  });

  test('builds one under a selective mask, and for one large batch among many small ones', () => {
    const mask = filled(Uint8Array, 20_000, (i) => y.data[3 * i] > 0.7);
    expect(usesTree(() => knn(cloud(1000), y, 5, { mask }))).toBe(true);
    const batch = filled(Int32Array, 20_000, (i) => Math.min(i, 10_000));
    expect(usesTree(() => knnGraph(y, 5, { batch }))).toBe(true);
  });

  test('scans when a tree would not fit in maxMemory', () => {
    const [x, set] = [cloud(300), pointSet(y)];
    const want = knn(x, y, 1);
    configure({ maxMemory: planned.info().memory.used + 900_000 });
    try {
      for (const points of [y, set]) {
        checkSameResults(knn(x, points, 1), want);
        expect(chosenMethod()).not.toBe('KD_TREE');
      }
    } finally {
      configure({ maxMemory: Infinity });
      set.dispose();
    }
  });
});

describe.each(LAYOUT_NAMES)('a query among 30,000 %s points', (layout) => {
  test.each(['euclidean', 'sqeuclidean', 'chebyshev'])('scores few of them under %s', (metric) => {
    const random = createRandom(1);
    const [x, y] = [100, 30_000].map((count) =>
      createCloud(random, layout, { dtype: 'float64', count, width: 2 }),
    );
    const set = pointSet(y, { metric });
    knn(x, set, 5);
    expect(set.stats.scored / 100).toBeLessThan(1500);
    set.dispose();
  });
});

test('any number of threads gives the same bits', async () => {
  const y = cloud(40_000, 3, 'mostly equal');
  const [one, three] = [
    await withThreads(1, () => promised.knnGraph(y, 3)),
    await withThreads(3, () => promised.knnGraph(y, 3)),
  ];
  checkSameResults(three, one);
});

test('a search reports progress while it builds, and can be aborted there', async () => {
  const [x, y] = [cloud(500), cloud(300_000)];
  const { used } = promised.info().memory;
  const controller = new AbortController();
  const fractions = [];
  const onProgress = (fraction) => (fractions.push(fraction), controller.abort());
  const search = () => promised.knn(x, y, 1, { signal: controller.signal, onProgress });
  await expect(withThreads(1, search)).rejects.toThrow(/abort/);
  expect(fractions.at(-1)).toBeLessThan(0.9);
  expect(promised.info().memory.used).toBe(used);
});
