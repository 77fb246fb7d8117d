// The recall that is asked for is delivered. tests/large/recall.test.js has every combination.
import { knn, knnGraph, pairedDistances, gather, pointSet } from 'segdist/sync';
import { createRandom, filled } from '../support/random.js';
import { changeAThird, DATA, expectRecalls, partitioned, recallOf } from './support.js';

test.each([
  ['smooth', 'cosine', 'float16'],
  ['smooth', 'sqeuclidean', 'int8'],
  ['clustered', 'euclidean', 'float64'],
  ['uniform', 'euclidean', 'float32'],
  ['unequal norms', 'dot', 'float32'],
  ['duplicates', 'euclidean', 'float32'],
])('on %s data, by %s, in %s', (kind, metric, storage) => {
  const make = DATA[kind](createRandom(1), 64);
  const set = partitioned(make(24_000), { metric, storage });
  const queries = make(1000);
  for (const k of [1, 10]) expectRecalls(set, queries, k);
  set.dispose();
});

test('at a width too small for the prefilter', () => {
  const make = DATA.smooth(createRandom(2), 16, 6);
  const set = partitioned(make(40_000));
  expect(expectRecalls(set, make(500), 10)[0]).toBeLessThan(0.97);
  set.dispose();
});

describe('on one larger set', () => {
  const [n, width] = [48_000, 128];
  const random = createRandom(3);
  const make = DATA.smooth(random, width);
  let points, queries, set;
  beforeAll(() => {
    [points, queries] = [make(n), make(600)];
    set = partitioned(points);
  });
  afterAll(() => set.dispose());

  test.each([1, 10, 100])('it looks no farther than it must, for k = %i', (k) => {
    const [low, middle] = expectRecalls(set, queries, k);
    expect(low).toBeLessThan(0.94);
    expect(middle).toBeLessThan(0.98);
  });

  test('it holds for a k beyond what was calibrated', () => {
    expectRecalls(set, gather(queries, [0, 1, 2, 3]), 3000);
  });

  test.each([
    ['half of the points', () => random.chance(0.5)],
    ['a tenth', () => random.chance(0.1)],
    ['one in 500', () => random.chance(0.002)],
    ['one side of a plane', (i) => points.data[i * width] > 0],
    ['all but one corner', (i) => points.data[i * width] < 1.5],
  ])('it holds under a filter that keeps %s', (_, keeps) => {
    const mask = filled(Uint8Array, n, keeps);
    expectRecalls(set, queries, 10, { mask });
    expect(knn(queries, set, 10, { mask, recall: 0.9 }).indices.data.every((i) => mask[i])).toBe(true);
    expectRecalls(
      set,
      gather(queries, [...Array(100).keys()]),
      10,
      { only: [...mask.keys()].filter((i) => mask[i]) },
      [0.95],
    );
  });

  test('the distances are the exact ones of the points returned, in order', () => {
    const { indices, distances } = knn(queries, set, 5, { recall: 0.5 });
    const repeated = gather(
      queries,
      filled(Int32Array, 3000, (i) => Math.floor(i / 5)),
    );
    expect(distances.data).toEqual(pairedDistances(repeated, gather(points, indices.data)).data);
    expect(distances.data.every((d, i) => i % 5 === 0 || d >= distances.data[i - 1])).toBe(true);
  });

  test('there are k neighbours, though the clusters that it probes hold fewer', () => {
    expect(knn(queries, set, 200, { recall: 0.01 }).indices.data).not.toContain(-1);
  });

  test('it holds after a third of the rows has changed', () => {
    changeAThird(set, make);
    for (const k of [1, 10, 100]) expectRecalls(set, queries, k);
  });

  test('it holds for rows and queries of a new kind', () => {
    const other = DATA.smooth(random, width);
    set.add(other(4000));
    expectRecalls(set, other(300), 10);
  });

  test('it holds after most of the rows are gone', () => {
    set.remove(set.ids().filter((id) => id >= n || id % 6 === 1 || random.chance(0.7)));
    expectRecalls(set, make(3000), 10);
  });
});

test('copies of the points do not flatter it for queries that are new', () => {
  const make = DATA.smooth(createRandom(4), 64);
  const set = partitioned(
    gather(
      make(4000),
      filled(Int32Array, 40_000, (i) => i % 4000),
    ),
  );
  expectRecalls(set, make(1000), 10);
  set.dispose();
});

test('nor do a few points that are copied very often', () => {
  const make = DATA.smooth(createRandom(4), 64);
  const set = partitioned(
    gather(
      make(40_000),
      filled(Int32Array, 40_000, (i) => (i % 3 ? i % 30 : i)),
    ),
  );
  expect(expectRecalls(set, make(1000), 10)[0]).toBeLessThan(0.97);
  set.dispose();
});

describe('knnGraph', () => {
  const [n, k] = [24_000, 8];
  const points = DATA.smooth(createRandom(5), 64)(n);

  test('partitions a matrix for itself', () => {
    const exact = knnGraph(points, k, { metric: 'cosine' });
    const found = knnGraph(points, k, { metric: 'cosine', recall: 0.9 });
    expect(found.target).toEqual(exact.target);
    expect(found.source.data.some((source, i) => source === found.target.data[i])).toBe(false);
    expect(recallOf(found.distances.data, exact.distances.data, k)).toBeGreaterThan(0.89);
    expect(recallOf(found.distances.data, exact.distances.data, k)).toBeLessThan(0.96);
  });

  test('keeps to batches', () => {
    const batch = filled(Int32Array, n, (i) => i % 100);
    expect(knnGraph(points, k, { batch, recall: 0.5 })).toEqual(knnGraph(points, k, { batch }));
  });

  test.each([
    ['an unpartitioned set', pointSet],
    ['a partitioned set', partitioned],
  ])('names the points of %s by index', (_, makeSet) => {
    const set = makeSet(points);
    set.remove([0, 5, 777]);
    const { source, target, distances } = knnGraph(set, k, { recall: 0.9, loop: true });
    expect([...target.data.filter((_, i) => i % k === 0)]).toEqual(set.ids());
    expect(source.data.every((index, i) => i % k > 0 || index === target.data[i])).toBe(true);
    expect(distances.data).toEqual(pairedDistances(gather(points, target), gather(points, source)).data);
    const exact = knn(gather(points, set.ids().slice(0, 1000)), set, k).distances.data;
    expect(recallOf(distances.data.subarray(0, 1000 * k), exact, k)).toBeGreaterThan(0.89);
    set.dispose();
  });
});
