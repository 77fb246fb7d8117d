// Neighbour graphs: searches in which the points are their own queries.
import { flag, number, wholeNumber } from '../checks/arguments.js';
import { METRIC_OPTIONS } from '../distance/metrics.js';
import { readSides } from '../distance/sides.js';
import { readIndex } from '../ids/ids.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { checkByIndex } from '../search/filters.js';
import { bringIn, readMaxNeighbors, readRadius, readRecall } from '../search/inputs.js';
import { Search } from '../search/search.js';
import { deliverNamed, refuseOut } from '../tensor/results.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { SD_SELF_FIRST, SD_SELF_LEFT_OUT } from '../wasm/search.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Placed } from '../tensor/resident.js'
 */

const KNN_OPTIONS = computeOptions('metric', 'batch', 'loop', 'recall', ...METRIC_OPTIONS);
const RADIUS_OPTIONS = computeOptions('metric', 'batch', 'loop', 'maxNeighbors', ...METRIC_OPTIONS);

/**
 * @param {Call} call
 * @param {unknown} points
 * @param {{ k: number, r?: number }} limits
 * @param {Options} options
 * @returns {Steps<unknown>}
 */
function* neighborGraph(call, points, { k, r }, options) {
  refuseOut(call);
  const loop = flag(call, 'loop', options.loop);
  const { space, y } = readSides(call, undefined, ['points', points, false], options.metric, options);
  const batch =
    options.batch === undefined ? undefined : checkByIndex(call, readIndex(call, 'batch', options.batch), y);
  const search = new Search(call, space, k);
  search.self = loop ? SD_SELF_FIRST : SD_SELF_LEFT_OUT;
  search.recall = readRecall(call, options);
  if (r !== undefined) readRadius(search, r, y.count);
  yield* bringIn(search, y, y, { queryBatch: batch, pointBatch: batch });
  const { indices, targets, distances } = yield* search.within(
    call.memory.temporary(4 * (y.count + 1)),
    true,
  );
  return yield* deliverNamed(call, [
    ['source', indices],
    ['target', /** @type {Placed} */ (targets)],
    ['distances', distances],
  ]);
}

/**
 * @param {Call} call
 * @param {unknown} points
 * @param {unknown} k
 * @param {unknown} given
 */
export function knnGraph(call, points, k, given) {
  const options = readOptions(call, given, KNN_OPTIONS);
  return neighborGraph(call, points, { k: wholeNumber(call, 'k', k, 1, SD_MAX_INDEX) }, options);
}

/**
 * @param {Call} call
 * @param {unknown} points
 * @param {unknown} r
 * @param {unknown} given
 */
export function radiusGraph(call, points, r, given) {
  const options = readOptions(call, given, RADIUS_OPTIONS);
  return neighborGraph(
    call,
    points,
    { k: readMaxNeighbors(call, options), r: number(call, 'r', r) },
    options,
  );
}
