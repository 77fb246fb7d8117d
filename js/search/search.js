// knn, radius and knnGraph.
import { flag, number, wholeNumber } from '../checks/arguments.js';
import { describeMatrix } from '../distance/distance.js';
import { METRIC_OPTIONS } from '../distance/metrics.js';
import { Grouping, intAt, readIndex } from '../ids/ids.js';
import { available } from '../runtime/heap.js';
import { runHere } from '../runtime/job.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { threadCount } from '../runtime/pool.js';
import { viewOf } from '../runtime/transfer.js';
import { float32, int32 } from '../tensor/dtypes.js';
import { checkVector, readReal } from '../tensor/operand.js';
import { deliverNamed, makeResult, refuseOut } from '../tensor/results.js';
import { SD_JOB_BYTES, SD_MAX_INDEX, SD_OUTCOME, sd_job_get } from '../wasm/core.js';
import { SD_FULL } from '../wasm/distance.js';
import { sd_expand } from '../wasm/index.js';
import {
  SD_SELF_FIRST,
  SD_SELF_IS_ANY,
  SD_SELF_LEFT_OUT,
  sd_collect,
  sd_match,
  sd_plan_knn,
  sd_plan_radius,
  sd_search,
  sd_search_among,
} from '../wasm/search.js';
import { readSides } from './sides.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Measurement } from '../distance/measure.js'
 * @import { Options } from '../checks/arguments.js'
 */

const KNN_OPTIONS = computeOptions('metric', 'mask', 'queryBatch', 'pointBatch', ...METRIC_OPTIONS);
const RADIUS_OPTIONS = new Set([...KNN_OPTIONS, 'maxNeighbors']);
const GRAPH_OPTIONS = computeOptions('metric', 'batch', 'loop', ...METRIC_OPTIONS);
const RECORD_BYTES = 16;

/**
 * Which points each query may meet.
 * @typedef {{ mask?: Operand, ofQueries?: Operand, ofPoints?: Operand }} Filters
 */

/**
 * @param {Call} call
 * @param {Measurement} measurement
 * @param {Options} options
 * @returns {Filters}
 */
function readFilters(call, { m, n }, { mask, queryBatch, pointBatch }) {
  if ((queryBatch === undefined) !== (pointBatch === undefined)) {
    throw call.typeError('queryBatch and pointBatch go together; give both or neither');
  }
  const batched = queryBatch !== undefined;
  return {
    mask: mask === undefined ? undefined : checkVector(call, readReal(call, 'mask', mask), n, 'points'),
    ofQueries: batched
      ? checkVector(call, readIndex(call, 'queryBatch', queryBatch), m, 'queries')
      : undefined,
    ofPoints: batched ? checkVector(call, readIndex(call, 'pointBatch', pointBatch), n, 'points') : undefined,
  };
}

/**
 * Reads all the inputs, and gives the arguments of sd_search_among if there are filters.
 * @param {Call} call
 * @param {Measurement} measurement
 * @param {Filters} filters
 * @returns {Steps<number[] | undefined>}
 */
function* narrow(call, measurement, { mask, ofQueries, ofPoints }) {
  const { m, n } = measurement;
  measurement.read();
  if (!mask && !ofQueries) return undefined;
  const queryGroups = ofQueries ? call.memory.temporary(4 * m) : 0;
  const [pointGroups, order, offsets] = [
    call.memory.temporary(4 * n),
    call.memory.temporary(4 * n),
    call.memory.temporary(8),
  ];
  const [queryIds, pointIds, flags] = [ofQueries, ofPoints, mask].map((operand) =>
    operand ? call.inputs.streamed(operand) : 0,
  );
  const job = call.memory.job();
  sd_match(job, queryIds, m, queryGroups, pointIds, flags, n, pointGroups, order, offsets);
  runHere(call, job);
  const candidates = intAt(offsets, 1);
  if (!ofQueries) return [pointGroups, offsets, order, candidates, 1, 0, 0];
  const groups = sd_job_get(job, SD_OUTCOME);
  const points = yield* new Grouping(call.memory.child(), pointGroups, n, groups).sorted(call);
  const queries = yield* new Grouping(call.memory.child(), queryGroups, m, groups).sorted(call);
  return [pointGroups, points.offsets, points.order, candidates, groups, queryGroups, queries.order];
}

/**
 * @param {Measurement} measurement
 * @param {number[] | undefined} among
 * @param {number} k
 * @param {number | undefined} r
 * @param {number} self
 */
function describeSearch(measurement, among, k, r, self) {
  const job = measurement.describe();
  const limit = r ?? (measurement.metric.name === 'dot' ? -Infinity : Infinity);
  sd_search(job, k, measurement.dtype === float32 ? Math.fround(limit) : limit, self, threadCount());
  if (among)
    sd_search_among(job, .../** @type {[number, number, number, number, number, number, number]} */ (among));
  return job;
}

/**
 * @param {Call} call
 * @param {unknown} queries
 * @param {unknown} points
 * @param {unknown} count
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* knn(call, queries, points, count, given) {
  const options = readOptions(call, given, KNN_OPTIONS);
  refuseOut(call);
  const k = wholeNumber(call, 'k', count, 1, SD_MAX_INDEX);
  const { measurement, stats } = readSides(
    call,
    ['queries', queries],
    ['points', points, false],
    options.metric,
    options,
  );
  const filters = readFilters(call, measurement, options);
  const { m, n, x, dtype } = measurement;
  const shape = x.shape.length === 1 ? [k] : [m, k];
  const [indices, distances] = [makeResult(call, shape, int32), makeResult(call, [...shape], dtype)];
  if (m === 0) {
    // This only checks the points.
    yield describeMatrix(measurement, SD_FULL, 0);
  } else {
    const job = describeSearch(
      measurement,
      yield* narrow(call, measurement, filters),
      k,
      undefined,
      SD_SELF_IS_ANY,
    );
    sd_plan_knn(job, indices.at, distances.at);
    yield job;
    if (stats) {
      stats.pairs += m * n;
      stats.scored += sd_job_get(job, SD_OUTCOME);
    }
  }
  return yield* deliverNamed(call, [
    ['indices', indices],
    ['distances', distances],
  ]);
}

/**
 * Finds up to k neighbours within r of each query, in CSR form.
 * @param {Call} call
 * @param {Measurement} measurement
 * @param {Filters} filters
 * @param {{ k: number, r?: number, self: number, offsets: number }} search
 */
function* findAll(call, measurement, filters, { k, r, self, offsets }) {
  const { m, n, dtype } = measurement;
  if (m === 0) {
    yield describeMatrix(measurement, SD_FULL, 0);
    viewOf(int32)[offsets / 4] = 0;
    return { indices: makeResult(call, [0], int32), distances: makeResult(call, [0], dtype) };
  }
  const among = yield* narrow(call, measurement, filters);
  // Their number is not known: guess, and if there are more, search again with room for them.
  const atMost = m * (Math.min(k, n) + 2 + Math.ceil(n / 64)) * (m < 32 * threadCount() ? threadCount() : 1);
  const likely = Math.max(2 ** 20, m * (r === undefined ? Math.min(k, 1024) + 2 : 64));
  let capacity = Math.max(0, Math.floor(Math.min(atMost, likely, available() / (4 * RECORD_BYTES))));
  let job;
  for (let needed = Infinity; needed > capacity; needed = sd_job_get(job, SD_OUTCOME)) {
    if (job) capacity = needed + Math.ceil(needed / 64);
    job = describeSearch(measurement, among, k, r, self);
    sd_plan_radius(job, offsets, capacity);
    yield job;
  }
  const shape = [intAt(offsets, m)];
  const [indices, distances] = [makeResult(call, shape, int32), makeResult(call, [...shape], dtype)];
  const collect = call.memory.descriptor(SD_JOB_BYTES);
  sd_collect(collect, /** @type {number} */ (job), indices.at, distances.at);
  yield collect;
  return { indices, distances };
}

/**
 * @param {Call} call
 * @param {unknown} queries
 * @param {unknown} points
 * @param {unknown} limit
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* radius(call, queries, points, limit, given) {
  const options = readOptions(call, given, RADIUS_OPTIONS);
  refuseOut(call);
  const r = number(call, 'r', limit);
  const { maxNeighbors = Infinity } = options;
  const k =
    maxNeighbors === Infinity
      ? SD_MAX_INDEX
      : wholeNumber(call, 'maxNeighbors', maxNeighbors, 1, SD_MAX_INDEX);
  const { measurement } = readSides(
    call,
    ['queries', queries],
    ['points', points, false],
    options.metric,
    options,
  );
  const filters = readFilters(call, measurement, options);
  const offsets = makeResult(call, [measurement.m + 1], int32);
  const found = yield* findAll(call, measurement, filters, {
    k,
    r,
    self: SD_SELF_IS_ANY,
    offsets: offsets.at,
  });
  return yield* deliverNamed(call, Object.entries({ offsets, ...found }));
}

/**
 * @param {Call} call
 * @param {unknown} points
 * @param {unknown} count
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* knnGraph(call, points, count, given) {
  const options = readOptions(call, given, GRAPH_OPTIONS);
  refuseOut(call);
  const k = wholeNumber(call, 'k', count, 1, SD_MAX_INDEX);
  const self = flag(call, 'loop', options.loop) ? SD_SELF_FIRST : SD_SELF_LEFT_OUT;
  const { measurement } = readSides(call, undefined, ['points', points, false], options.metric, options);
  const { n } = measurement;
  const batch =
    options.batch === undefined
      ? undefined
      : checkVector(call, readIndex(call, 'batch', options.batch), n, 'points');
  const offsets = call.memory.temporary(4 * (n + 1));
  const { indices, distances } = yield* findAll(
    call,
    measurement,
    { ofQueries: batch, ofPoints: batch },
    { k, self, offsets },
  );
  const target = makeResult(call, [...indices.shape], int32);
  const job = call.memory.job();
  sd_expand(job, offsets, n, target.shape[0], target.at);
  yield job;
  return yield* deliverNamed(call, Object.entries({ source: indices, target, distances }));
}
