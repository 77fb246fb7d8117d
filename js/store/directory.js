// Which points a set has: their ids, their indices and their slots, in order of index.

import { SLICE_IDS } from '../search/ids.js';

/**
 * @import { Steps } from '../runtime/call.js'
 * @import { Id } from '../search/ids.js'
 */

/** The slot of a point that has been removed. Its entry stays until the arrays are rebuilt. */
export const REMOVED = -1;

/**
 * Parallel arrays. Indices and ids are only ever appended, so a snapshot can go on reading them.
 */
export class Entries {
  length = 0;
  /** The saves that need the slots to stay as they are. */
  readers = 0;

  /**
   * @param {number} capacity
   * @param {Id[] | undefined} ids undefined if each point's id is its index
   */
  constructor(capacity, ids) {
    this.indices = new Int32Array(capacity);
    this.slots = new Int32Array(capacity);
    this.ids = ids;
  }

  /**
   * The position of an index, or -1.
   * @param {number} index
   */
  find(index) {
    const { indices, length } = this;
    if (length === 0) return -1;
    // Indices rise by at least 1, so where few are missing this leaves little to bisect.
    let low = Math.max(0, length - 1 - (indices[length - 1] - index));
    let high = Math.min(length - 1, index - indices[0]);
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (indices[middle] < index) low = middle + 1;
      else high = middle;
    }
    return low === high && indices[low] === index ? low : -1;
  }

  /**
   * The entries of the points present.
   * @param {number} size their number
   * @param {number} capacity
   */
  compacted(size, capacity) {
    const { indices, slots, ids, length } = this;
    const copy = new Entries(capacity, ids);
    copy.length = size;
    if (size === length) {
      copy.indices.set(indices.subarray(0, size));
      copy.slots.set(slots.subarray(0, size));
      return copy;
    }
    const kept = (copy.ids = ids && new Array(size));
    for (let from = 0, to = 0; to < size; from++) {
      if (slots[from] === REMOVED) continue;
      if (ids && kept) kept[to] = ids[from];
      copy.indices[to] = indices[from];
      copy.slots[to++] = slots[from];
    }
    return copy;
  }
}

/**
 * A Map from each of some ids to its index, unless one is repeated.
 * @param {Id[]} ids
 * @param {(position: number) => Error} refuse the error for the first that is
 * @param {Int32Array} [indices] by default their positions
 * @returns {Steps<Map<Id, number>>}
 */
export function* mapIds(ids, refuse, indices) {
  const indexOfId = new Map();
  for (let i = 0; i < ids.length; i++) {
    if (i % SLICE_IDS === SLICE_IDS - 1) yield;
    if (indexOfId.set(ids[i], indices ? indices[i] : i).size === i) throw refuse(i);
  }
  return indexOfId;
}

export class Directory {
  entries = new Entries(0, undefined);
  size = 0;
  nextIndex = 0;
  /** Undefined unless the set has given ids. @type {Map<Id, number> | undefined} */
  indexOfId;

  /**
   * Gives ids to the first points of a set.
   * @param {Id[]} ids
   * @param {Map<Id, number>} indexOfId from `mapIds`
   */
  useIds(ids, indexOfId) {
    this.entries.ids = ids;
    this.indexOfId = indexOfId;
  }

  /**
   * The position of the entry of a point that is present, or -1.
   * @param {number} index
   */
  findIndex(index) {
    const position = this.entries.find(index);
    return position >= 0 && this.entries.slots[position] !== REMOVED ? position : -1;
  }

  /**
   * The same, by id.
   * @param {Id} id
   */
  findId(id) {
    const index = this.indexOfId ? this.indexOfId.get(id) : id;
    return typeof index === 'number' ? this.findIndex(index) : -1;
  }

  /**
   * Gets ready for a change that adds this many points. Positions found before are void after it.
   * @param {number} added
   */
  open(added) {
    const { entries, size } = this;
    const isFull = entries.length + added > entries.indices.length;
    if (isFull || entries.readers) this.entries = entries.compacted(size, Math.ceil(1.5 * (size + added)));
  }

  /** Gives back memory once most entries are of removed points. */
  tidy() {
    const { entries, size } = this;
    if (entries.indices.length > 4 * size + 64) this.entries = entries.compacted(size, 2 * size);
  }

  /**
   * @param {number} index greater than any before
   * @param {number} slot
   * @param {Id} [id]
   */
  add(index, slot, id) {
    const { entries } = this;
    entries.indices[entries.length] = index;
    entries.slots[entries.length++] = slot;
    if (id !== undefined) {
      entries.ids?.push(id);
      this.indexOfId?.set(id, index);
    }
    this.size++;
    this.nextIndex = index + 1;
  }

  /** @param {number} position */
  remove(position) {
    const { slots, ids } = this.entries;
    slots[position] = REMOVED;
    if (ids) this.indexOfId?.delete(ids[position]);
    this.size--;
  }

  /** Every id, in order of index. */
  ids() {
    const { indices, ids } = this.entries.compacted(this.size, this.size);
    return ids?.slice() ?? Array.from(indices);
  }
}
