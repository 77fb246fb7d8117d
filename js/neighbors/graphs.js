// Neighbour graphs: searches in which the points are their own queries.
import { flag, number } from '../checks/arguments.js';
import { METRIC_OPTIONS } from '../distance/metrics.js';
import { readSides } from '../distance/sides.js';
import { readIndex } from '../ids/ids.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { checkByIndex } from '../search/filters.js';
import { bringIn, readMaxNeighbors, readRadius, readRecall } from '../search/inputs.js';
import { Search } from '../search/search.js';
import { deliverNamed, refuseOut } from '../tensor/results.js';
import { SD_SELF_FIRST, SD_SELF_LEFT_OUT } from '../wasm/search.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Placed } from '../tensor/resident.js'
 */

const RADIUS_OPTIONS = computeOptions('metric', 'batch', 'loop', 'maxNeighbors', ...METRIC_OPTIONS);

/** @typedef {{ source: Placed, target: Placed, distances: Placed }} Edges */

/**
 * @param {Search} search whose queries are its points
 * @returns {Steps<Edges>}
 */
export function* findEdges(search) {
  const { indices, targets, distances } = yield* search.within(
    search.call.memory.temporary(4 * (search.m + 1)),
    true,
  );
  return { source: indices, target: /** @type {Placed} */ (targets), distances };
}

/**
 * @param {Call} call
 * @param {unknown} points
 * @param {{ k: number, r?: number, find?: typeof findEdges }} kind
 * @param {Options} options
 * @returns {Steps<unknown>}
 */
export function* neighborGraph(call, points, { k, r, find = findEdges }, options) {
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
  return yield* deliverNamed(call, Object.entries(yield* find(search)));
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
