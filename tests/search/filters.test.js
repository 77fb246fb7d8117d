// `only`, and a radius for each query.
import { knn, pointSet, radius, tensor, upload } from 'segdist/sync';
import { ENTRIES } from '../support/entries.js';
import { rowOf } from '../support/metrics.js';
import {
  checkSame,
  checkSameResults,
  createFilters,
  FILTER_KINDS,
  radiusHolding,
} from '../support/neighbours.js';
import { forProblems } from '../support/properties.js';
import { filled } from '../support/random.js';

describe.each(['euclidean', 'dot', 'hellinger'])('under %s', (metric) => {
  const sizes = { metric, dtype: 'float32', m: [1, 20], n: [1, 700], width: [1, 40], runs: 10 };

  test('only is a mask that is given by index, in any order, with repeats and unknown ones', () => {
    forProblems(sizes, (problem) => {
      const { x, y, random } = problem;
      const [n] = y.shape;
      const only = filled(Array, random.pick([0, 3, n]), () => random.int(-2, n + 2));
      const filters = { metric, ...createFilters(problem, random.pick(FILTER_KINDS)) };
      const wanted = new Set(only);
      const mask = filled(Uint8Array, n, (i) => wanted.has(i) && (filters.mask?.[i] ?? 1));
      const r = radiusHolding(problem, 0.3);
      for (const points of [y, upload(y), pointSet(y, { metric })]) {
        checkSameResults(knn(x, points, 5, { ...filters, only }), knn(x, y, 5, { ...filters, mask }));
        checkSameResults(radius(x, points, r, { ...filters, only }), radius(x, y, r, { ...filters, mask }));
        points.dispose?.();
      }
    });
  });

  test('each query may have a radius of its own', () => {
    forProblems(sizes, (problem) => {
      const { x, y, random } = problem;
      const radii = filled(Array, x.shape[0], () => radiusHolding(problem, random.next() / 4));
      const { offsets, indices } = radius(x, y, radii, { metric });
      radii.forEach((r, i) => {
        const own = indices.data.subarray(offsets.data[i], offsets.data[i + 1]);
        checkSame('indices', own, radius(rowOf(x, i), y, r, { metric }).indices.data);
      });
    });
  });
});

test('only takes any iterable, a Tensor, or one id', () => {
  const points = [[0], [1], [2], [3]];
  for (const only of [new Set([3, 2]), [2, 3].values(), BigInt64Array.of(2n), tensor([2, 3]), 2]) {
    expect(knn([0], points, 1, { only }).indices.toArray()).toEqual([2]);
  }
});

test('only scores no other point of a set', () => {
  const set = pointSet({ data: new Float32Array(5000 * 32), shape: [5000, 32] });
  knn(new Float32Array(32), set, 2, { only: [7, 4000, 9] });
  expect(set.stats.scored).toBe(3);
  set.dispose();
});

describe.each(ENTRIES)('%s refuses', (_, sd) => {
  const [points, places] = [[[0], [1]], { metric: 'haversine' }];

  test.each([
    [() => sd.knn([0], points, 1, { only: [true, false] }), 'only[0] is true, but an id must be'],
    [() => sd.knn([0], points, 1, { only: [0.5] }), 'only[0] is 0.5'],
    [() => sd.knn([0], points, 1, { only: ['a'] }), "only[0] is 'a', but a matrix has only indices"],
    [() => sd.radius(points, points, [1]), 'r has length 1, but must have one for each of the 2 queries'],
    [() => sd.radius(points, points, [1, NaN]), 'r[1] is NaN'],
    [() => sd.radius([0, 0], [[0, 0]], 50, places), 'r is 50'],
    [() => sd.radius([0, 0], [[0, 0]], [3.2], places), 'r[0] is 3.2'],
  ])('bad input %#', async (call, message) => {
    await expect(async () => call()).rejects.toThrow(message);
  });
});

test('a haversine radius may be π or infinite', () => {
  const places = [
    [0, 0],
    [0, 3],
  ];
  const { offsets } = radius(places, places, [Math.PI, Infinity], { metric: 'haversine' });
  expect(offsets.toArray()).toEqual([0, 2, 4]);
});
