// The k nearest points to each query.
import { wholeNumber } from '../checks/arguments.js';
import { METRIC_OPTIONS } from '../distance/metrics.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { int32 } from '../tensor/dtypes.js';
import { makeResult, refuseOut } from '../tensor/results.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { FILTER_OPTIONS } from './filters.js';
import { bringIn, readRecall, readSearch } from './inputs.js';
import { deliverNeighbors } from './results.js';
import { mayWait, nearestTogether } from './waiting.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = computeOptions('metric', ...FILTER_OPTIONS, 'recall', ...METRIC_OPTIONS);

/**
 * @param {Call} call
 * @param {unknown} queries
 * @param {unknown} points
 * @param {unknown} count
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* knn(call, queries, points, count, given) {
  const options = readOptions(call, given, OPTIONS);
  refuseOut(call);
  const k = wholeNumber(call, 'k', count, 1, SD_MAX_INDEX);
  const { search, x, y, filters } = readSearch(call, [queries, points], k, options);
  search.recall = readRecall(call, options);
  const indices = makeResult(call, x.isVector ? [k] : [x.count, k], int32);
  const distances = makeResult(call, [...indices.shape], search.space.dtype);
  yield* bringIn(search, x, y, filters);
  const scored = yield* mayWait(search)
    ? nearestTogether(search, indices.at, distances.at)
    : search.nearest(indices.at, distances.at);
  if (search.set) {
    search.set.stats.pairs += search.m * search.n;
    search.set.stats.scored += scored;
  }
  return yield* deliverNeighbors(search, { indices, distances });
}
