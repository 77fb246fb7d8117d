// A set as one call sees it. Later changes to the set do not reach it.
import { Store } from '../runtime/store.js';
import { viewOf } from '../runtime/transfer.js';
import { distinctAscending } from '../search/ids.js';
import { int32 } from '../tensor/dtypes.js';
import { operandAt } from '../tensor/operand.js';
import { SD_READER_BYTES, sd_init_reader, sd_plan_gather } from '../wasm/store.js';
import { REMOVED } from './directory.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { MetricSpace } from '../distance/space.js'
 * @import { Id } from '../search/ids.js'
 * @import { Selection, SetSnapshot } from '../search/sets.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Blocks } from './blocks.js'
 * @import { PointStore } from './state.js'
 */

/** An sd_block is three words: address, capacity and count. */
const BLOCK_WORDS = 3;

/**
 * Writes an sd_block_table.
 * @param {Call} call
 * @param {Store} store
 * @param {Blocks} blocks
 */
function writeTable(call, store, { byNumber, lists, inOrder }) {
  const at = store.allocate(4 * ((BLOCK_WORDS + 1) * byNumber.length + lists.length + 1));
  call.inputs.commit();
  const words = viewOf(int32);
  const starts = at / 4 + BLOCK_WORDS * byNumber.length;
  const numbers = starts + lists.length + 1;
  let count = 0;
  for (let list = 0; list < lists.length; list++) {
    words[starts + list] = count;
    for (const block of lists[list].blocks) {
      const entry = at / 4 + BLOCK_WORDS * block.number;
      words[entry] = block.at;
      words[entry + 1] = block.capacity;
      words[entry + 2] = block.count;
      words[numbers + count++] = block.number;
    }
  }
  words[starts + lists.length] = count;
  return {
    blocks: at,
    list_starts: 4 * starts,
    list_blocks: 4 * numbers,
    lists: lists.length,
    in_order: inOrder,
  };
}

/**
 * Room for a selection, and views of it.
 * @param {Call} call
 * @param {number} count
 */
function makeSelection(call, count) {
  const at = call.memory.temporary(8 * count);
  call.inputs.commit();
  const words = viewOf(int32).subarray(at / 4, at / 4 + 2 * count);
  const selection = { count, indices: at, slots: at + 4 * count };
  return { selection, indices: words.subarray(0, count), slots: words.subarray(count) };
}

/** @implements {SetSnapshot} */
export class Snapshot extends Store {
  #set;
  #entries;
  #listSizes;

  /**
   * @param {Call} call
   * @param {PointStore} set
   */
  constructor(call, set) {
    super();
    const { blocks, directory, index } = set;
    this.#set = set;
    this.#entries = directory.entries;
    this.#listSizes = blocks.lists.map(({ size }) => size);
    this.size = directory.size;
    this.nextIndex = directory.nextIndex;
    this.version = set.version;
    this.hasIds = directory.indexOfId !== undefined;
    this.index = index;
    try {
      /** An sd_points. */
      this.points = { count: this.size, format: blocks.layout.format, table: writeTable(call, this, blocks) };
    } catch (error) {
      this.release();
      throw error;
    }
    blocks.shareWith(this);
    if (index) this.hold(index.store);
  }

  /** @param {number} list */
  listSize(list) {
    return this.#listSizes[list];
  }

  /** @param {number} index of a point of this snapshot, or -1 */
  idOf(index) {
    return this.#entries.ids?.[this.#entries.find(index)] ?? null;
  }

  // The selections read the set's own directory, so a call makes them before it first yields.

  /**
   * @param {Call} call
   * @param {ArrayLike<number>} positions in the directory
   */
  selectEntries(call, positions) {
    const { entries } = this.#set.directory;
    const { selection, indices, slots } = makeSelection(call, positions.length);
    for (let i = 0; i < positions.length; i++) {
      indices[i] = entries.indices[positions[i]];
      slots[i] = entries.slots[positions[i]];
    }
    return selection;
  }

  /**
   * @param {Call} call
   * @param {Id[]} ids
   */
  selectIds(call, ids) {
    const { directory } = this.#set;
    const positions = new Int32Array(ids.length);
    for (let i = 0; i < ids.length; i++) positions[i] = directory.findId(ids[i]);
    return this.selectEntries(call, distinctAscending(positions, Infinity));
  }

  /**
   * @param {Call} call
   * @param {number} [list]
   * @returns {Selection}
   */
  select(call, list) {
    const { blocks, directory } = this.#set;
    const { entries } = directory;
    const count = list === undefined ? this.size : this.listSize(list);
    if (list !== undefined && 16 * count < this.size) {
      const indices = blocks.lists[list].blocks.flatMap((block) => Array.from(block.indices));
      return this.selectEntries(call, Int32Array.from(indices, (index) => entries.find(index)).sort());
    }
    const { selection, indices, slots } = makeSelection(call, count);
    if (count === entries.length) {
      indices.set(entries.indices.subarray(0, count));
      slots.set(entries.slots.subarray(0, count));
      return selection;
    }
    for (let i = 0, found = 0; found < count; i++) {
      const slot = entries.slots[i];
      if (slot === REMOVED || (list !== undefined && blocks.blockOf(slot).list !== list)) continue;
      indices[found] = entries.indices[i];
      slots[found++] = slot;
    }
    return selection;
  }

  /**
   * @param {Call} call
   * @param {number} list
   * @returns {Selection}
   */
  selectBlocks(call, list) {
    let left = this.listSize(list);
    const { selection, indices, slots } = makeSelection(call, left);
    for (const block of this.#set.blocks.lists[list].blocks) {
      block.indices.forEach((index, position) => {
        indices[--left] = index;
        slots[left] = block.slot(position);
      });
    }
    return selection;
  }

  /**
   * An sd_selection.
   * @param {number} slots
   * @param {number} count
   */
  #describe(slots, count) {
    return { space: this.#set.blocks.layout.space, points: this.points, slots, count };
  }

  /**
   * @param {Call} call
   * @param {number} slots
   * @param {number} count
   * @param {Store} [store]
   * @returns {Steps<Operand>}
   */
  *gather(call, slots, count, store = call.memory) {
    const { width, stored, rowBytes } = /** @type {MetricSpace} */ (this.#set.space);
    const at = store.allocate(count * rowBytes);
    const job = call.memory.job();
    sd_plan_gather(job, this.#describe(slots, count), at);
    call.progress.share = 0.02;
    yield job;
    return operandAt('the PointSet', { at, shape: [count, width], dtype: stored, store });
  }

  /**
   * An sd_row_reader of all the points, in order of index.
   * @param {Call} call
   */
  reader(call) {
    const { slots, count } = this.select(call);
    const reader = call.memory.descriptor(SD_READER_BYTES);
    sd_init_reader(reader, this.#describe(slots, count));
    return reader;
  }
}
