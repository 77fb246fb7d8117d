// Handing over the results of knn and radius.
import { intAt } from '../ids/ids.js';
import { sizeOf } from '../tensor/dtypes.js';
import { deliver } from '../tensor/results.js';
import { SLICE_IDS } from './ids.js';

/**
 * @import { Steps } from '../runtime/call.js'
 * @import { Placed } from '../tensor/resident.js'
 * @import { Search } from './search.js'
 */

/**
 * Adds `ids` if the points have them.
 * @param {Search} search
 * @param {{ offsets?: Placed, indices: Placed, distances: Placed }} found
 * @returns {Steps<Record<string, unknown>>}
 */
export function* deliverNeighbors({ call, snapshot }, { offsets, indices, distances }) {
  /** @type {Record<string, unknown>} */
  const results = offsets ? { offsets: yield* deliver(call, offsets) } : {};
  results.indices = yield* deliver(call, indices);
  results.distances = yield* deliver(call, distances);
  if (!snapshot?.hasIds) return results;
  const ids = [];
  for (let i = 0, count = sizeOf(indices.shape); i < count; i++) {
    if (i % SLICE_IDS === SLICE_IDS - 1) yield;
    ids.push(snapshot.idOf(intAt(indices.at, i)));
  }
  results.ids = ids;
  return results;
}
