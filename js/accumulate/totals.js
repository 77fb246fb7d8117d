// All that an accumulator has taken in: one part, which grows as others are merged into it.
import { mergeSummaries, summaryDoubles } from '../reduce/summaries.js';
import { available } from '../runtime/heap.js';
import { runHere } from '../runtime/job.js';
import { copyIn } from '../runtime/transfer.js';
import { float64, int32, sizeOf } from '../tensor/dtypes.js';
import { GroupKeys } from './keys.js';
import { emptyRowShape, summariesOf } from './part.js';

/**
 * @import { Reduction } from '../reduce/reducers.js'
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Part } from './part.js'
 */

export class Totals {
  /** @type {Part} */
  part;
  /** In doubles. */
  #capacity = 0;
  #groups;
  #owner;

  /**
   * @param {Call} call
   * @param {Reduction} reduction
   * @param {Store} owner
   */
  constructor(call, reduction, owner) {
    this.reduction = reduction;
    this.doubles = summaryDoubles(call, reduction);
    this.#owner = owner;
    this.#groups = new GroupKeys([], owner.child());
    const nothing = { keys: [], size: 0, rowShape: emptyRowShape(reduction), dtype: float64, hasRows: false };
    this.part = { ...nothing, store: owner.child(), at: 0, length: 0 };
  }

  /**
   * Merges in a part of the same form. If that fails, nothing has changed. The call must be past aborting.
   * @param {Call} call
   * @param {Part} added
   */
  merge(call, added) {
    const old = this.part;
    if (old.hasRows && !added.hasRows) return;
    const groups = old.hasRows ? this.#groups : new GroupKeys(added.keys, call.memory.child());
    const { ids, size, keep } = groups.match(call, added.keys);
    const width = sizeOf(added.rowShape);
    const length = size * width * this.doubles;
    const { store, at, capacity } = this.#roomFor(call, length);
    const idsAt = call.memory.temporary(ids.byteLength);
    call.inputs.commit();

    const dtype = old.hasRows && old.dtype !== added.dtype ? float64 : added.dtype;
    const part = { ...added, keys: groups.keys, size, dtype, store, at, length };
    const kept = old.hasRows ? old.length : 0;
    if (store !== old.store) summariesOf(part).set(summariesOf({ ...old, length: kept }));
    summariesOf(part).fill(0, kept);
    if (added.length > 0) {
      copyIn(ids, int32, idsAt);
      const request = { into: at, from: added.at, ids: idsAt, groups: added.size, width };
      runHere(call, mergeSummaries(call, this.reduction, request));
    }

    keep();
    this.#replace(old.store, store);
    this.#replace(this.#groups.store, groups.store);
    this.part = part;
    this.#groups = groups;
    this.#capacity = capacity;
  }

  /**
   * @param {Store} old
   * @param {Store} store
   */
  #replace(old, store) {
    if (store === old) return;
    this.#owner.hold(store);
    this.#owner.drop(old);
  }

  /**
   * @param {Call} call
   * @param {number} length
   */
  #roomFor(call, length) {
    if (length <= this.#capacity) return { ...this.part, capacity: this.#capacity };
    // Doubling keeps the copies linear in all. Near the limit, half of what is left does.
    const spare = Math.floor((available() / float64.bytes - length) / 2);
    const capacity = length + Math.max(0, Math.min(this.#capacity, spare));
    const store = call.memory.child();
    return { store, at: store.allocate(capacity * float64.bytes), capacity };
  }
}
