// Distances and search.
import { pointSet, upload } from 'segdist/sync';
import { readable } from '../data/dtypes.js';
import { noise } from '../data/random.js';
import { makeMatrix, sliceRows } from '../data/values.js';
import { checkArray, checkNumber, typicalSize } from '../measure/check.js';
import { offsetsOf } from '../plain/csr.js';
import { allPairs, nearest, problemMaker, rowByRow, upperPairs, within } from '../plain/distances.js';
import { METRICS } from '../plain/metrics.js';
import { specialise } from '../plain/specialise.js';
import { uploadEach } from './inputs.js';

/** @import { Spec, Workload } from './index.js' */
/** @import { Neighbours, Problem } from '../plain/distances.js' */

/** Beyond this much work the plain loop does the first queries only, and its time is scaled up. */
const PLAIN_WORK = 8e6;
/** Bounded metrics have an absolute error, which matters where all rows are alike. */
const LEAST_SCALE = 0.01;

/**
 * What all the distance verbs share.
 * @param {Spec} spec
 * @param {number} queries 0 where the points are their own queries
 */
async function measuring(spec, queries) {
  const { op: metric = 'euclidean', rows, width } = spec;
  const definition = METRICS[metric];
  // One matrix, so that queries and points share their clusters.
  const all = await makeMatrix(spec, queries + rows, width, definition.domain ?? 'signed');
  const points = sliceRows(all, queries, queries + rows);
  const own = definition.options?.(width) ?? {};
  const makeProblem = problemMaker(definition, width, own);
  const m = queries || rows;
  const sampled = Math.ceil(PLAIN_WORK / (rows * width));
  return {
    metric,
    own,
    sign: metric === 'dot' ? -1 : 1,
    Result:
      all.dtype === 'float16' || all.data.BYTES_PER_ELEMENT < 4 || all.dtype === 'float32'
        ? Float32Array
        : Float64Array,
    tensors: queries ? [sliceRows(all, 0, queries), points] : [points],
    work: m * rows * width,
    sample: sampled < m ? { rows: sampled, of: m } : undefined,
    /** @type {(arrays: any[], firstQueries?: number) => Problem} */
    problemOf: ([x, y = x], firstQueries = m) =>
      makeProblem(firstQueries < m ? x.subarray(0, firstQueries * width) : x, y),
  };
}

/**
 * @param {object} options
 * @returns {Workload['prepare']}
 */
function withPointSet(options) {
  return ([queries, points], resident) =>
    resident ? [upload(queries), pointSet(points, options)] : [queries, points];
}

/**
 * Near ties may fall either way, so this compares distances, and measures each point returned again.
 * @param {Neighbours} actual
 * @param {Neighbours & { problem: Problem }} expected
 * @param {{ k?: number, r?: number }} search
 */
function checkNeighbours(actual, expected, { k = 0, r = NaN }) {
  const { x, y, m, width, stride, pair, options } = expected.problem;
  const scale = Math.max(LEAST_SCALE, typicalSize(expected.distances));
  const rangeOf = (/** @type {Neighbours} */ { offsets }, /** @type {number} */ i) =>
    offsets ? [offsets[i], offsets[i + 1] - offsets[i]] : [i * k, k];
  for (let i = 0; i < m; i++) {
    const [first, count] = rangeOf(actual, i);
    const [expectedFirst, expectedCount] = rangeOf(expected, i);
    const seen = new Set();
    for (let rank = 0; rank < Math.max(count, expectedCount); rank++) {
      // What only one side found must lie on the radius.
      const distance = rank < count ? actual.distances[first + rank] : r;
      const what = `distance ${rank} of query ${i}`;
      checkNumber(what, distance, rank < expectedCount ? expected.distances[expectedFirst + rank] : r, scale);
      if (rank >= count || !Number.isFinite(distance)) continue;
      const j = actual.indices[first + rank];
      checkNumber(
        `${what}, to point ${j},`,
        distance,
        pair(x, i * stride, y, j * stride, width, options),
        scale,
      );
      if (seen.has(j)) throw new Error(`query ${i} has point ${j} twice`);
      seen.add(j);
    }
  }
}

/**
 * @template Search
 * @param {Awaited<ReturnType<typeof measuring>>} shared
 * @param {(problem: Problem, search: Search) => Neighbours} loop
 * @param {Search} search
 * @returns {Workload['plain']}
 */
function plainSearch({ problemOf }, loop, search) {
  const ownLoop = specialise(loop);
  return (arrays, firstQueries) => {
    const problem = problemOf(arrays, firstQueries);
    return { problem, ...ownLoop(problem, search) };
  };
}

/**
 * @param {Awaited<ReturnType<typeof measuring>>} shared
 * @param {typeof allPairs} loop
 * @returns {Pick<Workload, 'plain' | 'prepare' | 'check'>}
 */
function plainDistances({ problemOf, Result }, loop) {
  const ownLoop = specialise(loop);
  return {
    prepare: uploadEach,
    plain: (arrays, firstQueries) => ownLoop(problemOf(arrays, firstQueries), Result),
    check: ([actual], expected) => checkArray(actual.subarray(0, expected.length), expected, LEAST_SCALE),
  };
}

/**
 * A radius within which the first query has k points.
 * @param {Awaited<ReturnType<typeof measuring>>} shared
 * @param {number} k
 */
function radiusFor({ tensors, problemOf, sign }, k) {
  const arrays = tensors.map(({ data, dtype }) => readable(dtype)(data));
  const { distances } = nearest(problemOf(arrays, 1), { k, sign, skipSelf: false });
  return sign > 0 ? Math.max(0, distances[k - 1]) : distances[k - 1];
}

/** @type {Record<string, (spec: Spec & { queries: number, k: number }) => Promise<Workload>>} */
export const DISTANCE_VERBS = {
  async cdist(spec) {
    const shared = await measuring(spec, spec.queries);
    return {
      ...shared,
      ...plainDistances(shared, allPairs),
      call: (api, [x, y], options) => api.cdist(x, y, shared.metric, { ...shared.own, ...options }),
    };
  },

  async pdist(spec) {
    const shared = await measuring(spec, 0);
    return {
      ...shared,
      ...plainDistances(shared, upperPairs),
      work: shared.work / 2,
      sample: undefined,
      call: (api, [x], options) => api.pdist(x, shared.metric, { ...shared.own, ...options }),
    };
  },

  async pairedDistances(spec) {
    const shared = await measuring(spec, spec.rows);
    return {
      ...shared,
      ...plainDistances(shared, rowByRow),
      work: spec.rows * spec.width,
      sample: undefined,
      call: (api, [x, y], options) => api.pairedDistances(x, y, shared.metric, { ...shared.own, ...options }),
    };
  },

  async knn(spec) {
    const { k, rows, seed, mask: share } = spec;
    const shared = await measuring(spec, spec.queries);
    const { metric, own, sign } = shared;
    const mask = share
      ? Uint8Array.from({ length: rows }, (_, j) => +(noise(seed + 3, j) < share))
      : undefined;
    const fixed = spec.form === 'resident' ? { mask } : { mask, metric, ...own };
    return {
      ...shared,
      prepare: withPointSet({ metric, ...own }),
      call: (api, [queries, points], options) => api.knn(queries, points, k, { ...fixed, ...options }),
      plain: plainSearch(shared, nearest, { k, sign, mask, skipSelf: false }),
      check: ([indices, distances], expected) => checkNeighbours({ indices, distances }, expected, { k }),
    };
  },

  async radius(spec) {
    const shared = await measuring(spec, spec.queries);
    const { metric, own, sign } = shared;
    const r = radiusFor(shared, spec.k);
    const fixed = spec.form === 'resident' ? {} : { metric, ...own };
    return {
      ...shared,
      prepare: withPointSet({ metric, ...own }),
      call: (api, [queries, points], options) => api.radius(queries, points, r, { ...fixed, ...options }),
      plain: plainSearch(shared, within, { r, sign }),
      check: ([offsets, indices, distances], expected) =>
        checkNeighbours({ offsets, indices, distances }, expected, { r }),
    };
  },

  async radiusGraph(spec) {
    const shared = await measuring(spec, 0);
    const { metric, own, sign } = shared;
    const r = radiusFor(shared, spec.k);
    return {
      ...shared,
      prepare: uploadEach,
      call: (api, [points], options) =>
        api.radiusGraph(points, r, { metric, loop: true, ...own, ...options }),
      plain: plainSearch(shared, within, { r, sign }),
      check: ([indices, target, distances], expected) =>
        checkNeighbours({ offsets: offsetsOf(target, spec.rows), indices, distances }, expected, { r }),
    };
  },

  async knnGraph(spec) {
    const { k } = spec;
    const shared = await measuring(spec, 0);
    const { metric, own, sign } = shared;
    return {
      ...shared,
      prepare: uploadEach,
      call: (api, [points], options) => api.knnGraph(points, k, { metric, ...own, ...options }),
      plain: plainSearch(shared, nearest, { k, sign, skipSelf: true }),
      check: ([indices, , distances], expected) => checkNeighbours({ indices, distances }, expected, { k }),
    };
  },
};
