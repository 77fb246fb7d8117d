// The trees that a PointSet keeps, while its points come, move and go.
import * as promised from 'segdist';
import { createCloud } from '../support/clouds.js';
import { checkSameResults } from '../support/neighbours.js';
import { createRandom, filled } from '../support/random.js';
import { withThreads } from '../support/threads.js';
import { chosenMethod, planned, withMethod } from '../search/support/planner.js';

const { info, knn, knnGraph, pointSet, radius } = planned;

const range = (first, count) => filled(Array, count, (i) => first + i);
const cloudOf = (random, count, layout = 'scattered') =>
  createCloud(random, layout, { dtype: 'float32', count, width: 2 });

test.each([
  ['scattered', { metric: 'euclidean', storage: 'float64' }],
  ['duplicated', { metric: 'cityblock' }],
  ['mostly equal', { metric: 'haversine', unit: 'km' }],
  ['partly not finite', { metric: 'chebyshev', storage: 'float16' }],
  ['scattered', { metric: 'seuclidean', V: [1, 100], storage: 'int8' }],
])('among %s points that change, trees find what a scan does, with %j', (layout, options) => {
  const random = createRandom(7);
  const rows = (count) => cloudOf(random, count, layout);
  const set = pointSet(rows(3000), options);
  const someIds = (count) => {
    const ids = set.ids();
    const first = random.int(0, Math.max(0, ids.length - count));
    return ids.slice(first, first + count);
  };
  let byTree = 0;
  for (let turn = 0; turn < 80; turn++) {
    const count = random.pick([1, 1, 1, 30, 300, 1500]);
    const change = random.int(0, 2);
    const ids = someIds(count);
    if (change === 0 || set.size < 2000) set.add(rows(count));
    else if (change === 1) set.upsert(rows(ids.length), ids);
    else set.remove(ids);

    const queries = rows(random.pick([1, 1, 8]));
    const [k, loop] = [random.pick([1, 5, 70]), random.chance(0.5)];
    const search =
      turn === 40
        ? () => knnGraph(set, 2, { loop })
        : random.pick([() => knn(queries, set, k), () => radius(queries, set, 0.05)]);
    const found = search();
    byTree += chosenMethod() === 'KD_TREE';
    checkSameResults(found, withMethod('SCAN_TILES', search));
  }
  expect(byTree).toBeGreaterThan(60);
  set.dispose();
});

test('a query scores few points while a row is added before each', () => {
  const random = createRandom(1);
  const set = pointSet(cloudOf(random, 10_000));
  for (let i = 0; i < 5000; i++) {
    set.add(cloudOf(random, 1));
    knn(cloudOf(random, 1), set, 1);
  }
  expect(set.stats.scored / 5000).toBeLessThan(100);
  set.dispose();
});

test('memory follows the points that are present, and is all returned', () => {
  const random = createRandom(2);
  const before = info().memory.used;
  const set = pointSet(cloudOf(random, 20_000));
  knn([0, 0], set, 1);
  const first = info().memory.used - before;
  for (let turn = 0; turn < 100; turn++) {
    set.remove(range(1000 * turn, 1000));
    set.add(cloudOf(random, 1000));
    knn([0, 0], set, 1);
    expect(info().memory.used - before).toBeLessThan(2.5 * first);
  }
  set.dispose();
  expect(info().memory.used).toBe(before);
});

describe('while a tree is being built', () => {
  const points = cloudOf(createRandom(3), 200_000);
  const origin = [0, 0];
  const nearest = knn(origin, points, 4).indices.toArray();
  const search = async (set, options) => (await promised.knn(origin, set, 2, options)).indices.toArray();
  /** How many points a search scores, which is a handful with a tree. */
  async function scoredBySearch(set) {
    const { scored } = set.stats;
    await search(set);
    return set.stats.scored - scored;
  }

  test.each([1, 3])('each search sees the set as it was when it was asked for, on %i threads', (threads) =>
    withThreads(threads, async () => {
      const set = await promised.pointSet(points);
      const building = search(set);
      set.remove(nearest[0]);
      const meanwhile = search(set);
      set.upsert([9, 9], nearest[1]);
      expect(await building).toEqual(nearest.slice(0, 2));
      expect(await meanwhile).toEqual(nearest.slice(1, 3));
      expect(await search(set)).toEqual(nearest.slice(2, 4));
      expect(await scoredBySearch(set)).toBeLessThan(5);
      set.dispose();
    }),
  );

  test('an abort leaves the set whole, and the next search builds the tree', async () => {
    const set = await promised.pointSet(points);
    const controller = new AbortController();
    const aborted = search(set, { signal: controller.signal });
    set.remove(nearest[0]);
    controller.abort();
    await expect(aborted).rejects.toThrow(/abort/);
    expect(await search(set)).toEqual(nearest.slice(1, 3));
    expect(await scoredBySearch(set)).toBeLessThan(5);
    set.dispose();
  });
});
