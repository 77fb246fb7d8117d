// Where a set's rows lie: in blocks of bounded size, each in one list. Every block is dense, and all
// but the last of a list are as a rule full. A block that a snapshot can see is copied before it changes.
import { commit } from '../runtime/heap.js';
import { Store } from '../runtime/store.js';
import { viewOf } from '../runtime/transfer.js';
import { int32 } from '../tensor/dtypes.js';
import { SD_MAX_BLOCK_ROWS, SD_SLOT_BITS } from '../wasm/search.js';
import { sd_block_bytes, sd_block_rows_offset, sd_copy_block, sd_copy_point } from '../wasm/store.js';

/** @import { Call } from '../runtime/call.js' */

/** Copying a block of this size takes some 100 µs. In smaller ones a scan keeps outrunning the CPU's prefetcher. */
const BLOCK_BYTES = 1 << 21;
/** Codes and panels come in groups of up to this many rows. */
const GROUP_ROWS = 16;

/**
 * @typedef {{ storage: number, prepared: number, centre: number }} Format an sd_block_format
 * @typedef {{ space: object, format: Format }} Layout an sd_block_layout
 * @typedef {{ block: Block, first: number }} Run the rows of a block from `first` on
 */

/** @param {number} slot */
export const numberOf = (slot) => slot >> SD_SLOT_BITS;
/** @param {number} slot */
export const positionOf = (slot) => slot % SD_MAX_BLOCK_ROWS;

/** It can be passed as an sd_block. */
export class Block extends Store {
  count = 0;
  /** How many of its rows a snapshot may be reading. */
  seen = 0;

  /**
   * @param {Layout} layout
   * @param {number} capacity
   * @param {number} number its place in the table, which a copy keeps
   * @param {number} list
   */
  constructor(layout, capacity, number, list) {
    super();
    this.capacity = capacity;
    this.number = number;
    this.list = list;
    this.at = this.allocate(sd_block_bytes(layout, capacity));
    this.rowsAt = this.at + sd_block_rows_offset(layout, capacity);
  }

  /** @param {number} position */
  slot(position) {
    return (this.number << SD_SLOT_BITS) + position;
  }

  /** The indices of its rows. The view lasts until the memory grows. */
  get indices() {
    return viewOf(int32).subarray(this.at / 4, this.at / 4 + this.count);
  }

  /**
   * The address of the scale of an int8 row.
   * @param {number} position
   */
  scaleAt(position) {
    return this.at + 4 * (this.capacity + position);
  }
}

class List {
  /** @type {Block[]} */
  blocks = [];
  size = 0;
  /** The size that it is known to be growing to. */
  expected = 0;

  /** The rows to make room for when it is full. Growing by a share keeps both copying and waste small. */
  get growth() {
    const { size, expected } = this;
    if (expected <= size) return Math.max(4, size >> 4);
    return Math.min(expected - size, Math.max(GROUP_ROWS, expected >> 2));
  }
}

export class Blocks {
  /** With holes, where blocks were freed. @type {Block[]} */
  byNumber = [];
  lists = [new List()];
  /** Whether the indices ascend from block to block. */
  inOrder = true;
  /** The capacity of a full block. */
  blockRows = 0;
  /** It is replaced, never changed, so that a snapshot can keep it. @type {Layout} */
  layout = { space: {}, format: { storage: 0, prepared: 0, centre: 0 } };
  /** @type {number[]} */
  #freeNumbers = [];

  /** @param {Layout} layout of rows that are still to come */
  begin(layout) {
    this.layout = layout;
    const groups = Math.floor(BLOCK_BYTES / sd_block_bytes(layout, GROUP_ROWS));
    this.blockRows = Math.min(SD_MAX_BLOCK_ROWS, GROUP_ROWS * Math.max(1, groups));
  }

  /** @param {number} slot */
  blockOf(slot) {
    return this.byNumber[numberOf(slot)];
  }

  /** @param {number} slot */
  isLast(slot) {
    const block = this.blockOf(slot);
    return positionOf(slot) === block.count - 1 && block === this.lists[block.list].blocks.at(-1);
  }

  /** Every block, list after list. */
  all() {
    return this.lists.flatMap(({ blocks }) => blocks);
  }

  /** @returns {Run[]} */
  allRuns() {
    return this.all().map((block) => ({ block, first: 0 }));
  }

  /**
   * Keeps the rows as they are now for as long as a store lasts.
   * @param {Store} store
   */
  shareWith(store) {
    for (const { blocks } of this.lists) {
      for (const block of blocks) {
        block.seen = block.holders > 1 ? Math.max(block.seen, block.count) : block.count;
        store.hold(block);
      }
    }
  }

  /**
   * Puts a copy in a block's place.
   * @param {Call} call
   * @param {Block} block
   * @param {number} capacity
   */
  #replace(call, block, capacity) {
    const copy = new Block(this.layout, capacity, block.number, block.list);
    try {
      commit(call.verb);
    } catch (error) {
      copy.release();
      throw error;
    }
    sd_copy_block(this.layout, copy, block);
    copy.count = block.count;
    const { blocks } = this.lists[block.list];
    blocks[blocks.lastIndexOf(block)] = this.byNumber[block.number] = copy;
    block.release();
    return copy;
  }

  /**
   * Makes sure that no snapshot sees a slot, or any later one of its block. It may fail for memory.
   * @param {Call} call
   * @param {Block} block
   * @param {number} position
   * @returns {Block} the block or its copy
   */
  own(call, block, position) {
    return block.holders > 1 && position < block.seen ? this.#replace(call, block, block.capacity) : block;
  }

  /**
   * The last block of a list, with room for at least one more row, and for `wanted` if a block holds them.
   * @param {Call} call
   * @param {number} number of the list
   * @param {number} wanted
   */
  #openBlock(call, number, wanted) {
    const list = this.lists[number];
    const last = this.partialBlock(number);
    const growth = list.size || list.expected ? Math.max(wanted, list.growth) : wanted;
    if (last) {
      const fits = last.count + wanted <= last.capacity || last.capacity === this.blockRows;
      if (fits) return this.own(call, last, last.count);
      return this.#replace(call, last, Math.min(this.blockRows, last.count + growth));
    }
    const free = this.#freeNumbers.pop() ?? this.byNumber.length;
    const block = new Block(this.layout, Math.min(this.blockRows, growth), free, number);
    list.blocks.push((this.byNumber[free] = block));
    return block;
  }

  /**
   * Adds rows to a list, which the caller must then write, or `truncate` away.
   * @param {Call} call
   * @param {number} number of the list
   * @param {number} count
   * @returns {Run[]}
   */
  append(call, number, count) {
    const list = this.lists[number];
    const { size } = list;
    const runs = [];
    try {
      while (list.size < size + count) {
        const block = this.#openBlock(call, number, size + count - list.size);
        runs.push({ block, first: block.count });
        const added = Math.min(size + count - list.size, block.capacity - block.count);
        block.count += added;
        list.size += added;
      }
      commit(call.verb);
    } catch (error) {
      this.truncate(number, size);
      throw error;
    }
    return runs;
  }

  /**
   * Drops the last rows of a list.
   * @param {number} number of the list
   * @param {number} size that it is to have
   */
  truncate(number, size) {
    const list = this.lists[number];
    list.expected = 0;
    while (list.size > size) {
      const last = list.blocks[list.blocks.length - 1];
      const dropped = Math.min(last.count, list.size - size);
      last.count -= dropped;
      list.size -= dropped;
      if (last.count) break;
      list.blocks.pop();
      delete this.byNumber[last.number];
      this.#freeNumbers.push(last.number);
      last.release();
    }
  }

  /**
   * Removes a row that has been through `own`, by moving the last row of its list into its slot.
   * @param {number} slot
   * @returns {number} the index of the row that moved, or -1
   */
  vacate(slot) {
    const block = this.blockOf(slot);
    const list = this.lists[block.list];
    const last = list.blocks[list.blocks.length - 1];
    let moved = -1;
    if (!this.isLast(slot)) {
      sd_copy_point(this.layout, block, positionOf(slot), last, last.count - 1);
      moved = viewOf(int32)[last.at / 4 + last.count - 1];
      this.inOrder = false;
    }
    this.truncate(block.list, list.size - 1);
    return moved;
  }

  /**
   * Gives back the room of a list's last block if most of it is spare, and the memory allows.
   * @param {Call} call
   * @param {number} number of the list
   */
  shrink(call, number) {
    const { blocks, growth } = this.lists[number];
    const last = blocks.at(-1);
    if (!last || last.capacity < 2 * (last.count + growth)) return;
    try {
      this.#replace(call, last, last.count + growth);
    } catch {
      // The larger block serves as well.
    }
  }

  /**
   * Copies a row to the end of another list, and returns its slot there.
   * @param {Call} call
   * @param {number} slot
   * @param {number} number of the list
   */
  copyTo(call, slot, number) {
    const [{ block, first }] = this.append(call, number, 1);
    const { at, capacity } = block;
    sd_copy_point(this.layout, { at, capacity, count: first }, first, this.blockOf(slot), positionOf(slot));
    this.inOrder = false;
    return block.slot(first);
  }

  /**
   * The last block of a list, if it is not full.
   * @param {number} number of the list
   */
  partialBlock(number) {
    const last = this.lists[number].blocks.at(-1);
    return last && last.count < this.blockRows ? last : undefined;
  }

  /**
   * Hands all the blocks of one list to another.
   * @param {number} from
   * @param {number} to
   */
  merge(from, to) {
    const { blocks, size } = this.lists[from];
    const into = this.lists[to];
    // A block that has room stays the last, where it can fill up.
    const last = this.partialBlock(to) && into.blocks.pop();
    for (const block of blocks) {
      block.list = to;
      into.blocks.push(block);
      this.inOrder = false;
    }
    if (last) into.blocks.push(last);
    into.size += size;
    this.lists[from] = new List();
  }

  /**
   * Hands every block to list 0, and makes this many other lists.
   * @param {number} count
   */
  resetLists(count) {
    for (let from = 1; from < this.lists.length; from++) this.merge(from, 0);
    this.lists = [this.lists[0], ...Array.from({ length: count }, () => new List())];
  }

  release() {
    for (const block of this.all()) block.release();
  }
}
