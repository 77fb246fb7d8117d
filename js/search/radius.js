// The points within a distance of each query.
import { METRIC_OPTIONS } from '../distance/metrics.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { int32 } from '../tensor/dtypes.js';
import { makeResult, refuseOut } from '../tensor/results.js';
import { FILTER_OPTIONS } from './filters.js';
import { bringIn, readMaxNeighbors, readRadius, readSearch } from './inputs.js';
import { deliverNeighbors } from './results.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = computeOptions('metric', ...FILTER_OPTIONS, 'maxNeighbors', ...METRIC_OPTIONS);

/**
 * @param {Call} call
 * @param {unknown} queries
 * @param {unknown} points
 * @param {unknown} r
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* radius(call, queries, points, r, given) {
  const options = readOptions(call, given, OPTIONS);
  refuseOut(call);
  const k = readMaxNeighbors(call, options);
  const { search, x, y, filters } = readSearch(call, [queries, points], k, options);
  readRadius(search, r, x.count);
  const offsets = makeResult(call, [x.count + 1], int32);
  yield* bringIn(search, x, y, filters);
  return yield* deliverNeighbors(search, { offsets, ...(yield* search.within(offsets.at)) });
}
