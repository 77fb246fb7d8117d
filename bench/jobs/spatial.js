// Maps and point clouds, from typed arrays. Building the index is timed, but where queries come one at a time.
import { around } from 'geokdbush';
import KDBush from 'kdbush';
import { farthestPoints, knn, knnGraph, pointSet, radius } from 'segdist';
import { noise } from '../data/random.js';
import { checkArray } from '../measure/check.js';
import { cities, dragon, firstRows, listOf, matrix, plainRows, require, rowOf } from './data.js';

/** @import { Matrix } from './data.js' */
/** @import { Job } from './index.js' */

const ON_EARTH = /** @type {const} */ ({ metric: 'haversine', degrees: 'lng,lat', unit: 'km' });
const CHECKED_QUERIES = 20;

/** @type {(place: ArrayLike<number>) => number[]} */
function onSphere(place) {
  const [lng, lat] = Array.from(place, (degrees) => (degrees * Math.PI) / 180);
  return [Math.cos(lat) * Math.cos(lng), Math.cos(lat) * Math.sin(lng), Math.sin(lat)];
}

/** @type {(query: number[], rows: number[][]) => Float64Array} */
const distancesFrom = (query, rows) =>
  Float64Array.from(rows, (row) => Math.hypot(...row.map((x, i) => x - query[i])));
const someOf = (/** @type {number} */ count) =>
  listOf(CHECKED_QUERIES, (i) => Math.floor(noise(1, i) * count));

/** @type {(queries: number[][], rows: number[][], neighboursOf: (query: number) => number[]) => void} */
function checkNearest(queries, rows, neighboursOf) {
  for (const query of someOf(queries.length)) {
    const all = distancesFrom(queries[query], rows);
    const found = Float64Array.from(neighboursOf(query), (row) => all[row]).sort();
    checkArray(found, all.sort().subarray(0, found.length), 0);
  }
}

/** @param {Matrix} points */
function bushOf({ data, shape: [count] }) {
  const bush = new KDBush(count);
  for (let i = 0; i < count; i++) bush.add(data[2 * i], data[2 * i + 1]);
  return bush.finish();
}

/** @type {(bush: KDBush, queries: Matrix) => number[]} */
const nearestIn = (bush, { data }) =>
  listOf(data.length / 2, (i) => around(bush, data[2 * i], data[2 * i + 1], 1)[0]);

/**
 * The cities, and places within about 10 km of some of them.
 * @param {number} count
 * @returns {Pick<Job, 'input' | 'check'>}
 */
const nearCities = (count) => ({
  async input() {
    const points = await cities();
    const near = (/** @type {number} */ i) =>
      rowOf(points, Math.floor(noise(2, i >> 1) * points.shape[0]))[i % 2] + (noise(3, i) - 0.5) / 5;
    return { points, queries: matrix(Float64Array.from(listOf(2 * count, near)), 2) };
  },
  check: (nearest, { queries, points }) =>
    checkNearest(plainRows(queries).map(onSphere), plainRows(points).map(onSphere), (i) => [nearest[i]]),
});

/** @type {(points: Matrix, count: number) => number[]} */
function plainFarthest({ data, shape }, count) {
  const least = new Float64Array(shape[0]).fill(Infinity);
  const picks = [0];
  for (let pick = 0; picks.length < count; picks.push(pick)) {
    const [x, y, z] = data.subarray(3 * pick);
    for (let i = 0, most = -1; i < least.length; i++) {
      const square = (data[3 * i] - x) ** 2 + (data[3 * i + 1] - y) ** 2 + (data[3 * i + 2] - z) ** 2;
      if (square < least[i]) least[i] = square;
      if (least[i] > most) most = least[(pick = i)];
    }
  }
  return picks;
}

const [RADIUS, K, PICKS] = [0.100001, 16, 2048];

/** @type {Record<string, Job>} */
export const JOBS = {
  'nearest city to 100,000 places': {
    ...nearCities(1e5),
    target: 6,
    contenders: {
      segdist:
        ({ queries, points }) =>
        async () =>
          (await knn(queries, points, 1, ON_EARTH)).indices.data,
      geokdbush:
        ({ queries, points }) =>
        () =>
          nearestIn(bushOf(points), queries),
      'static-kdtree':
        ({ queries, points }) =>
        () => {
          const tree = require('static-kdtree')(listOf(points.shape[0], (i) => onSphere(rowOf(points, i))));
          return listOf(queries.shape[0], (i) => tree.nn(onSphere(rowOf(queries, i))));
        },
    },
  },

  'nearest city, 5,000 single queries': {
    ...nearCities(5000),
    target: 1.3,
    contenders: {
      async segdist({ queries, points }) {
        const set = await pointSet(points, ON_EARTH);
        return async () => {
          const nearest = [];
          for (let i = 0; i < queries.shape[0]; i++)
            nearest.push((await knn(rowOf(queries, i), set, 1)).indices.data[0]);
          return nearest;
        };
      },
      geokdbush({ queries, points }) {
        const bush = bushOf(points);
        return () => nearestIn(bush, queries);
      },
    },
  },

  'all pairs of cities within 0.1°': {
    target: 1.3,
    input: cities,
    contenders: {
      segdist: (points) => async () => {
        const { data } = (await radius(points, points, RADIUS)).offsets;
        return (/** @type {number} */ i) => data[i + 1] - data[i];
      },
      kdbush: (points) => () => {
        const bush = bushOf(points);
        const counts = listOf(
          points.shape[0],
          (i) => bush.within(points.data[2 * i], points.data[2 * i + 1], RADIUS).length,
        );
        return (/** @type {number} */ i) => counts[i];
      },
    },
    check(countOf, points) {
      const rows = plainRows(points);
      const within = (/** @type {number} */ i) =>
        distancesFrom(rows[i], rows).filter((distance) => distance <= RADIUS).length;
      checkArray(someOf(rows.length).map(countOf), Int32Array.from(someOf(rows.length), within));
    },
  },

  '16 neighbours of 200,000 vertices': {
    target: 8,
    input: async () => firstRows(await dragon(), 2e5),
    contenders: {
      segdist: (points) => async () => {
        const { data } = (await knnGraph(points, K)).source;
        return (/** @type {number} */ i) => [i, ...data.subarray(i * K, (i + 1) * K)];
      },
      'static-kdtree'(points) {
        const rows = plainRows(points);
        return () => {
          const tree = require('static-kdtree')(rows);
          const neighbours = rows.map((row) => tree.knn(row, K + 1));
          return (/** @type {number} */ i) => neighbours[i];
        };
      },
    },
    check: (neighboursOf, points) => checkNearest(plainRows(points), plainRows(points), neighboursOf),
  },

  '2,048 farthest of 437,645 vertices': {
    target: 8,
    input: dragon,
    contenders: {
      segdist: (points) => async () => (await farthestPoints(points, PICKS)).data,
      'a plain loop': (points) => () => plainFarthest(points, PICKS),
    },
    check: (picks, points) =>
      checkArray(
        [...picks.slice(0, 20), new Set(picks).size],
        Int32Array.of(...plainFarthest(points, 20), PICKS),
      ),
  },
};
