// The verb knnGraph. Given a recall and points that have no partitions, it makes its own.
import { wholeNumber } from '../checks/arguments.js';
import { METRIC_OPTIONS } from '../distance/metrics.js';
import { buildPartitions } from '../partition/build.js';
import { chooseSizes } from '../partition/sizes.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { buildSet } from '../store/write.js';
import { sizeOf } from '../tensor/dtypes.js';
import { operandAt } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_plan_rename } from '../wasm/partition.js';
import { findEdges, neighborGraph } from './graphs.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Search } from '../search/search.js'
 * @import { Edges } from './graphs.js'
 */

const OPTIONS = computeOptions('metric', 'batch', 'loop', 'recall', ...METRIC_OPTIONS);
/** Below these, partitioning would add over a fifth to an exact search, and might save nothing. */
const [LEAST_POINTS, LEAST_VALUES] = [20_000, 1 << 20];

/**
 * @param {Search} search whose queries are its points
 * @returns the sizes of the partitions to make, if it pays to make any
 */
function sizesFor({ recall, filter, snapshot, space, n, k }) {
  const isLarge = n >= LEAST_POINTS && n * space.width >= LEAST_VALUES;
  if (!recall || filter || snapshot?.index?.saved || !space.metric.geometry || !isLarge) return undefined;
  const sizes = chooseSizes(space, { size: n, nextIndex: n }, k);
  return sizes && sizes.length === k ? sizes : undefined;
}

/**
 * Finds the edges, through partitions of a copy of the points if that pays.
 * @param {Search} search whose queries are its points
 * @returns {Steps<Edges>}
 */
function* findThroughPartitions(search) {
  const sizes = sizesFor(search);
  if (!sizes) return yield* findEdges(search);
  const { call, space, n, queryIndices } = search;
  const rows = { at: search.queries, shape: [n, space.width], dtype: space.stored, store: call.memory };
  const set = yield* call.progress.stage(0.02, buildSet(call, space.metric, operandAt('points', rows)));
  yield* call.progress.stage(0.35, buildPartitions(call, set, sizes, 0));
  // The copy numbers its points from 0, whatever gaps the indices of a set have.
  search.queryIndices = 0;
  const edges = yield* findEdges(search.among(set, set.snapshot(call)));
  for (const { at, shape } of queryIndices ? [edges.source, edges.target] : []) {
    const job = call.memory.job();
    sd_plan_rename(job, queryIndices, at, sizeOf(shape));
    yield job;
  }
  return edges;
}

/**
 * @param {Call} call
 * @param {unknown} points
 * @param {unknown} k
 * @param {unknown} given
 */
export function knnGraph(call, points, k, given) {
  const options = readOptions(call, given, OPTIONS);
  return neighborGraph(
    call,
    points,
    { k: wholeNumber(call, 'k', k, 1, SD_MAX_INDEX), find: findThroughPartitions },
    options,
  );
}
