// All that an accumulator has taken in: one part, which grows as others are merged into it.
import { mapIds } from '../keys/columns.js';
import { foldSummaries, mergeSummaries, summaryDoubles } from '../reduce/summaries.js';
import { available } from '../runtime/heap.js';
import { startJob } from '../runtime/job.js';
import { copyIn } from '../runtime/transfer.js';
import { float64, int32, sizeOf } from '../tensor/dtypes.js';
import { sd_context_reset, sd_job_step } from '../wasm/core.js';
import { Backlog } from './backlog.js';
import { GroupKeys } from './keys.js';
import { emptyRowShape, makePart, summariesOf } from './part.js';

/**
 * @import { Reduction } from '../reduce/reducers.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Part } from './part.js'
 */

/** So many steps of a merge take a few milliseconds. */
const STEPS_PER_PAUSE = 8;

export class Totals {
  /** @type {Part} */
  part;
  /** In doubles. */
  #capacity = 0;
  #groups;
  #owner;
  /** @type {Backlog | undefined} */
  #backlog;
  /** Runs a step of the merge that has paused, and says whether more remain. @type {(() => unknown) | undefined} */
  #step;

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
   * While it pauses, other calls may `flush`, but not `merge`.
   * @param {Call} call
   * @param {Part} given
   * @returns {Steps<void>}
   */
  *merge(call, { rows, ...added }) {
    const old = this.part;
    if (old.hasRows && !added.hasRows) return;
    if (!rows || !this.#backlog?.takes(rows, old.size)) yield* this.flush(call);
    const groups = old.hasRows ? this.#groups : new GroupKeys(added.keys, call.memory.child());
    const { ids, size, keep } = groups.match(call, added.keys);
    const length = size * sizeOf(added.rowShape) * this.doubles;
    const { store, at, capacity } = this.#roomFor(call, length);
    const dtype = old.hasRows && old.dtype !== added.dtype ? float64 : added.dtype;
    const part = { ...added, keys: groups.keys, size, dtype, store, at, length };
    const step = this.#startMerge(call, part, added, ids);
    if (rows) mapIds(call, rows.ids.at, rows.ids.length, ids);

    // Nothing can fail from here on.
    const kept = old.hasRows ? old.length : 0;
    if (store !== old.store) summariesOf(part).set(summariesOf({ ...old, length: kept }));
    summariesOf(part).fill(0, kept);
    keep();
    this.#replace(old.store, store);
    this.#replace(this.#groups.store, groups.store);
    this.part = part;
    this.#groups = groups;
    this.#capacity = capacity;
    if (rows) (this.#backlog ??= new Backlog(this.#owner.child())).add(rows, added.store);
    yield* this.#runMerge(step);
  }

  /**
   * Brings the summaries up to date: ends a merge that has paused, and folds the backlog.
   * @param {Call} call
   * @returns {Steps<void>}
   */
  *flush(call) {
    this.#endMerge();
    const backlog = this.#backlog;
    if (!backlog) return;
    const { fold, groups } = backlog.fold(call, this.part.size);
    const folded = makePart(call, { ...this.part, size: fold.segments }, this.doubles);
    yield* foldSummaries(call, fold, this.reduction, folded.at);
    // Another call may have flushed meanwhile.
    if (backlog !== this.#backlog) return;
    const step = this.#startMerge(call, this.part, folded, groups);
    this.#backlog = undefined;
    this.#owner.drop(backlog.store);
    yield* this.#runMerge(step);
  }

  /**
   * Takes all the memory that a merge of summaries needs, and gives what runs its next step.
   * @param {Call} call
   * @param {Part} into
   * @param {Part} from
   * @param {Int32Array} [ids] of the groups of `from` in `into`, if they differ
   */
  #startMerge(call, into, from, ids) {
    call.inputs.commit();
    if (from.length === 0) return undefined;
    const idsAt = ids ? call.memory.descriptor(ids.byteLength) : 0;
    if (ids) copyIn(ids, int32, idsAt);
    const request = { into: into.at, from: from.at, ids: idsAt, groups: from.size };
    const job = mergeSummaries(call, this.reduction, { ...request, width: sizeOf(from.rowShape) });
    startJob(call, job);
    const { context } = call.memory;
    sd_context_reset(context);
    return () => sd_job_step(job, context);
  }

  /**
   * The totals change in place, so a merge stays on this thread, where whoever needs them can end it.
   * @param {(() => unknown) | undefined} step
   * @returns {Steps<void>}
   */
  *#runMerge(step) {
    this.#step = step;
    try {
      for (let steps = 1; this.#step?.(); steps++) if (steps % STEPS_PER_PAUSE === 0) yield;
    } finally {
      this.#endMerge();
    }
  }

  #endMerge() {
    while (this.#step?.());
    this.#step = undefined;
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
