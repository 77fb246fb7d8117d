// What a PointSet stands for: its blocks, its directory and its index, kept in step.
import { Store } from '../runtime/store.js';
import { viewOf } from '../runtime/transfer.js';
import { int32 } from '../tensor/dtypes.js';
import { Blocks, positionOf } from './blocks.js';
import { Directory } from './directory.js';
import { Snapshot } from './snapshot.js';

/**
 * @import { Metric } from '../distance/metrics.js'
 * @import { MetricSpace } from '../distance/space.js'
 * @import { Call } from '../runtime/call.js'
 * @import { Id } from '../search/ids.js'
 * @import { SetIndex, SetState } from '../search/sets.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Run } from './blocks.js'
 */

/** A store that also lets go of things that come and go. */
class Owner extends Store {
  #onFree;

  /** @param {() => void} onFree */
  constructor(onFree) {
    super();
    this.#onFree = onFree;
  }

  release() {
    super.release();
    if (this.holders === 0) this.#onFree();
  }
}

/** @implements {SetState} */
export class PointStore {
  blocks = new Blocks();
  directory = new Directory();
  /** @type {MetricSpace | undefined} */
  space;
  /** Whether its first rows chose float32 by being small integers, so that it must round nothing. */
  exact = false;
  version = 0;
  /** Over all calls of knn: the pairs of query and point, and those that were scored in full. */
  stats = { pairs: 0, scored: 0 };
  /** @type {SetIndex | undefined} */
  index;
  /** @type {Set<(index: number) => void>} */
  watchers = new Set();
  /** Of the set as it is now, once a call has asked for one. @type {Snapshot | undefined} */
  #snapshot;

  /**
   * The set lasts until the call ends, or as long as a handle holds it.
   * @param {Call} call
   * @param {Metric} metric
   * @param {Dtype | undefined} storage undefined if its first rows are to choose
   */
  constructor(call, metric, storage) {
    this.metric = metric;
    this.storage = storage;
    /** @type {Store} */
    this.store = new Owner(() => {
      this.#snapshot?.release();
      this.index?.store.release();
      this.blocks.release();
    });
    call.memory.hold(this.store);
    this.store.release();
  }

  get size() {
    return this.directory.size;
  }

  get nextIndex() {
    return this.directory.nextIndex;
  }

  get width() {
    return this.space?.width ?? 0;
  }

  get dtype() {
    return this.space?.dtype;
  }

  /**
   * @param {Call} call
   * @param {Store} [holder]
   */
  snapshot(call, holder = call.memory) {
    this.#snapshot ??= new Snapshot(call, this);
    holder.hold(this.#snapshot);
    return this.#snapshot;
  }

  /** @param {Call} call */
  reader(call) {
    return this.snapshot(call).reader(call);
  }

  /** Comes before every change. Without its own snapshot, the set shares blocks only with calls in flight. */
  beginChange() {
    this.#snapshot?.release();
    this.#snapshot = undefined;
    this.version++;
  }

  // ---- Changing points ----

  /**
   * Takes all the memory that removing or replacing some points needs, so that doing it cannot fail.
   * @param {Call} call
   * @param {ArrayLike<number>} positions in the directory; -1 is skipped
   */
  ownRows(call, positions) {
    const { blocks } = this;
    const { slots } = this.directory.entries;
    for (let i = 0; i < positions.length; i++) {
      if (positions[i] >= 0)
        blocks.own(call, blocks.blockOf(slots[positions[i]]), positionOf(slots[positions[i]]));
    }
  }

  /** @param {number} slot that no entry of the directory names any more */
  #vacate(slot) {
    const { entries } = this.directory;
    const moved = this.blocks.vacate(slot);
    if (moved >= 0) entries.slots[entries.find(moved)] = slot;
  }

  /**
   * Frees the slot of a row that has been removed or replaced.
   * @param {Call} call
   * @param {number} index
   * @param {number} slot
   */
  #discard(call, index, slot) {
    const { list } = this.blocks.blockOf(slot);
    this.#vacate(slot);
    this.blocks.shrink(call, list);
    if (list) this.index?.removed?.(index, list);
    for (const watcher of this.watchers) watcher(index);
  }

  /**
   * Enters rows that have been written at the end of list 0.
   * @param {Call} call
   * @param {Run[]} runs
   * @param {Id[] | undefined} ids
   * @param {number[] | undefined} replaced for each row, the position of the entry that it takes over, or -1
   */
  enter(call, runs, ids, replaced) {
    const { directory } = this;
    const { indices, slots } = directory.entries;
    const words = viewOf(int32);
    /** The position and the new slot of each replaced point, in turn. */
    const moves = [];
    let row = 0;
    for (const { block, first } of runs) {
      for (let at = first; at < block.count; at++, row++) {
        const position = replaced ? replaced[row] : -1;
        words[block.at / 4 + at] = position < 0 ? directory.nextIndex : indices[position];
        if (position < 0) directory.add(directory.nextIndex, block.slot(at), ids?.[row]);
        else moves.push(position, block.slot(at));
      }
    }
    // From last to first, so that a row which moves into a freed slot is always in the directory.
    for (let i = moves.length - 2; i >= 0; i -= 2) {
      const old = slots[moves[i]];
      slots[moves[i]] = moves[i + 1];
      this.#discard(call, indices[moves[i]], old);
    }
  }

  /**
   * @param {Call} call
   * @param {Id[]} ids
   * @returns {number} how many were present
   */
  remove(call, ids) {
    const { directory } = this;
    const { size } = directory;
    directory.open(0);
    const positions = [...new Set(ids)].map((id) => directory.findId(id)).filter((position) => position >= 0);
    if (positions.length === 0) return 0;
    this.beginChange();
    this.ownRows(call, positions);
    const { indices, slots } = directory.entries;
    for (const position of positions) {
      const slot = slots[position];
      directory.remove(position);
      this.#discard(call, indices[position], slot);
    }
    directory.tidy();
    return size - directory.size;
  }

  // ---- For its index ----

  /** @param {number} list */
  listSize(list) {
    return this.blocks.lists[list].size;
  }

  /** @param {SetIndex | undefined} index */
  replaceIndex(index) {
    this.beginChange();
    index?.store.retain();
    this.index?.store.release();
    this.index = index;
  }

  /**
   * @param {SetIndex | undefined} index
   * @param {number} lists
   */
  setIndex(index, lists) {
    this.replaceIndex(index);
    this.blocks.resetLists(lists);
  }

  /**
   * @param {Call} call
   * @param {number[]} from
   * @param {number} to
   */
  mergeLists(call, from, to) {
    this.beginChange();
    const { blocks } = this;
    for (const list of from) {
      if (list === to) continue;
      // Two blocks that have room become one, or many small merges would leave many small blocks.
      const indices = blocks.partialBlock(to) && blocks.partialBlock(list)?.indices.slice().reverse();
      try {
        if (indices) this.moveRows(call, indices, indices.slice().fill(to));
      } catch {
        // Without the memory for that, both stay.
      }
      blocks.merge(list, to);
    }
  }

  /** @param {ArrayLike<number>} sizes */
  reserve(sizes) {
    this.blocks.lists.forEach((list, number) => (list.expected = sizes[number] ?? 0));
  }

  /**
   * @param {Call} call
   * @param {ArrayLike<number>} indices
   * @param {ArrayLike<number>} lists
   */
  moveRows(call, indices, lists) {
    const { blocks, directory } = this;
    this.beginChange();
    directory.open(0);
    const { slots } = directory.entries;
    // The arguments may be views of wasm memory, which growth would detach.
    const destinations = Int32Array.from(lists);
    Int32Array.from(indices).forEach((index, i) => {
      const position = directory.findIndex(index);
      const slot = slots[position];
      if (position < 0 || blocks.blockOf(slot).list === destinations[i]) return;
      if (!blocks.isLast(slot)) blocks.own(call, blocks.blockOf(slot), positionOf(slot));
      slots[position] = blocks.copyTo(call, slot, destinations[i]);
      this.#vacate(slot);
    });
  }
}
