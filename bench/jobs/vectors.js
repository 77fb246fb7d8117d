// Word vectors under the cosine distance. hnswlib-node and usearch are native, with the CPU's widest vectors.
import { kmeans, knn, knnGraph, partition, pointSet } from 'segdist';
import { checkNumber } from '../measure/check.js';
import { kmeans as plainKmeans } from '../plain/points.js';
import { cached, cachePath, firstRows, glove, listOf, pickRows, plainRows, require, rowOf } from './data.js';

/** @import { Matrix } from './data.js' */
/** @import { Job } from './index.js' */
/** @typedef {{ queries: Matrix, points: Matrix, truth: Int32Array }} Words */

export const K = 10;
const RECALL = 0.95;
const COSINE = /** @type {const} */ ({ metric: 'cosine' });
const [CLUSTERS, ROUNDS] = [100, 10];

/** @type {(query: Float32Array, points: Matrix, leftOut?: number) => number[]} */
function plainNearest(query, { data, shape: [count, width] }, leftOut) {
  const best = listOf(K, () => ({ row: -1, score: -Infinity }));
  for (let row = 0; row < count; row++) {
    let [product, square] = [0, 0];
    for (let i = 0; i < width; i++) {
      product += query[i] * data[row * width + i];
      square += data[row * width + i] ** 2;
    }
    const score = product / Math.sqrt(square);
    if (row === leftOut || !(score > best[K - 1].score)) continue;
    best[K - 1] = { row, score };
    best.sort((a, b) => b.score - a.score);
  }
  return best.map(({ row }) => row);
}

/** @type {(found: ArrayLike<number | bigint>[], truth: ArrayLike<number>) => number} */
export function recallOf(found, truth) {
  const hits = listOf(found.length * K, (i) =>
    Array.from(found[Math.floor(i / K)], Number).includes(truth[i]),
  );
  return hits.filter(Boolean).length / hits.length;
}

/** @type {(found: ArrayLike<number>[], truth: ArrayLike<number>, least: number) => void} */
function checkRecall(found, truth, least) {
  const recall = recallOf(found, truth);
  if (!(recall >= least)) throw new Error(`the recall is ${recall}, but should be ${least} or more`);
}

/**
 * 300,000 words, and others from all through the list as queries.
 * @returns {Promise<Words>}
 */
export async function words(queryCount = 500) {
  const all = await glove();
  const rows = listOf(all.shape[0], (i) => i);
  const isQuery = (/** @type {number} */ row) => row % 682 === 170;
  const queries = firstRows(pickRows(all, rows.filter(isQuery)), 500);
  const points = firstRows(
    pickRows(
      all,
      rows.filter((row) => !isQuery(row)),
    ),
    3e5,
  );
  const truth = await cached('glove-truth', Int32Array, () =>
    Int32Array.from(listOf(500, (i) => plainNearest(rowOf(queries, i), points)).flat()),
  );
  return { queries: firstRows(queries, queryCount), points, truth };
}

/** @type {(queries: Matrix, search: (query: Float32Array) => any) => () => Promise<any[]>} */
export const oneAtATime = (queries, search) => async () => {
  const found = [];
  for (let i = 0; i < queries.shape[0]; i++) found.push(await search(rowOf(queries, i)));
  return found;
};

/** @type {(set: any, queries: Matrix, options?: object) => () => Promise<any[]>} */
export const searchOf = (set, queries, options) =>
  oneAtATime(queries, async (query) => (await knn(query, set, K, options)).indices.data);
/** @type {(index: any, queries: Matrix) => () => Promise<any[]>} */
export const hnswlibSearchOf = (index, queries) =>
  oneAtATime(queries, (query) => index.searchKnn(Array.from(query), K).neighbors);

/** @type {(index: any, points: Matrix) => void} */
function fill(index, points) {
  index.initIndex(points.shape[0]);
  for (let i = 0; i < points.shape[0]; i++) index.addPoint(Array.from(rowOf(points, i)), i);
}

/**
 * With hnswlib's defaults, M = 16 and efConstruction = 200. That takes minutes, so it is built and timed once.
 * @param {Matrix} points
 */
export async function hnswOf(points) {
  const name = `hnsw-${points.shape[0]}`;
  const create = () => new (require('hnswlib-node').HierarchicalNSW)('cosine', points.shape[1]);
  const [buildMs] = await cached(`${name}.ms`, Float64Array, () => {
    const [built, start] = [create(), performance.now()];
    fill(built, points);
    const ms = performance.now() - start;
    built.writeIndexSync(cachePath(name));
    return Float64Array.of(ms);
  });
  const index = create();
  index.readIndexSync(cachePath(name));
  return { index, buildMs };
}

/** @param {Matrix} points */
export async function partitioned(points) {
  const set = await pointSet(points, COSINE);
  await partition(set);
  return set;
}

/** @type {Record<string, Job>} */
export const JOBS = {
  'exact search, 100 single queries': {
    target: 3.5,
    input: () => words(100),
    contenders: {
      segdist: async ({ queries, points }) => searchOf(await pointSet(points, COSINE), queries),
      'hnswlib (native)'({ queries, points }) {
        const index = new (require('hnswlib-node').BruteforceSearch)('cosine', points.shape[1]);
        fill(index, points);
        return hnswlibSearchOf(index, queries);
      },
      'usearch (native)'({ queries, points }) {
        const { exactSearch, MetricKind } = require('usearch');
        return oneAtATime(
          queries,
          (query) => exactSearch(points.data, query.slice(), query.length, K, MetricKind.Cos, 1).keys,
        );
      },
    },
    check: (found, { truth }) => checkRecall(found, truth, 0.998),
  },

  'recall 0.95, 500 single queries': {
    target: 2,
    input: words,
    contenders: {
      segdist: async ({ queries, points }) =>
        searchOf(await partitioned(points), queries, { recall: RECALL }),
      async 'hnswlib (native)'({ queries, points, truth }) {
        const { index } = await hnswOf(points);
        const search = hnswlibSearchOf(index, queries);
        for (let ef = 40; ; ef = Math.ceil(ef * 1.1)) {
          index.setEf(ef);
          if (recallOf(await search(), truth) >= RECALL) return search;
        }
      },
    },
    check: (found, { truth }) => checkRecall(found, truth, RECALL - 0.01),
  },

  'indexing 300,000 vectors': {
    target: 15,
    input: words,
    contenders: {
      segdist({ points }) {
        /** @type {any} */
        let set;
        return async () => {
          set?.dispose();
          return (set = await partitioned(points));
        };
      },
      'hnswlib (native)': async ({ points }) => (await hnswOf(points)).buildMs,
    },
    check: async (set, { queries, truth }) =>
      checkRecall(await searchOf(set, queries, { recall: RECALL })(), truth, RECALL - 0.01),
  },

  'neighbour graph of 100,000 vectors': {
    target: 10,
    input: async () => firstRows(await glove(), 1e5),
    contenders: {
      segdist: (points) => async () => (await knnGraph(points, K, { ...COSINE, recall: RECALL })).source.data,
      'hnswlib (native), its build alone': async (points) => (await hnswOf(points)).buildMs,
    },
    check(source, points) {
      const rows = listOf(300, (i) => 333 * i);
      const truth = rows.flatMap((row) => plainNearest(rowOf(points, row), points, row));
      checkRecall(
        rows.map((row) => source.subarray(row * K, (row + 1) * K)),
        truth,
        RECALL - 0.015,
      );
    },
  },

  'k-means of 100,000 vectors': {
    target: 6,
    async input() {
      const points = firstRows(await glove(), 1e5);
      return {
        points,
        init: pickRows(
          points,
          listOf(CLUSTERS, (i) => 997 * i),
        ),
      };
    },
    contenders: {
      segdist:
        ({ points, init }) =>
        async () =>
          (await kmeans(points, CLUSTERS, { init, maxIterations: ROUNDS, tolerance: 0 })).centroids.data,
      async DruidJS({ points, init }) {
        const { KMeans, Matrix } = /** @type {any} */ (await import('@saehrimnir/druidjs'));
        const rows = Matrix.from(plainRows(points));
        // It has no limit on rounds.
        const iterate = KMeans.prototype._iteration;
        let rounds = 0;
        KMeans.prototype._iteration = function (/** @type {unknown} */ centroids) {
          return {
            ...iterate.call(this, centroids),
            ...(++rounds % ROUNDS === 0 && { clusters_changed: false }),
          };
        };
        return () =>
          new KMeans(rows, { K: CLUSTERS, initial_centroids: plainRows(init) }).centroids.flatMap(
            (/** @type {number[]} */ row) => [...row],
          );
      },
    },
    async check(centroids, { points: { data, shape }, init }) {
      const [expected] = await cached('inertia', Float64Array, () =>
        Float64Array.of(plainKmeans(data, shape[1], init.data, ROUNDS)),
      );
      checkNumber('the inertia', plainKmeans(data, shape[1], centroids, 0), expected, expected);
    },
  },
};
