// The allocator of wasm memory. Allocating only hands out addresses; `commit` then grows the memory
// or refuses, so that a call knows all it needs before it takes any.
import { addressable, growTo, heapBase, reserved } from '../engine/engine.js';

/** A call takes its small buffers from one block of this size. */
export const ARENA_BYTES = 16384;
const ALIGNMENT = 64;

/** Bytes that users' data and calls hold, and the most that they may. */
export const heap = { used: 0, limit: Infinity };
/** Bytes that workers hold. */
let overhead = 0;
/** The end of what is allocated. */
let top = 0;
/** Gaps below `top`, in order, as start and end. @type {number[]} */
const gaps = [];

/** @param {number} bytes */
function padded(bytes) {
  // Any request this large is refused, and the cap keeps the sums exact until it is.
  return Math.ceil(Math.min(bytes || 1, 2 ** 44) / ALIGNMENT) * ALIGNMENT;
}

/** @param {number} bytes */
export function allocate(bytes) {
  const size = padded(bytes);
  heap.used += size;
  // The latest gaps are the likeliest to be warm, and the search ends there in the common case.
  for (let i = gaps.length - 2; i >= 0; i -= 2) {
    const at = gaps[i];
    if (gaps[i + 1] - at < size) continue;
    gaps[i] += size;
    if (gaps[i] === gaps[i + 1]) gaps.splice(i, 2);
    return at;
  }
  const at = top || padded(heapBase);
  top = at + size;
  return at;
}

/**
 * @param {number} at
 * @param {number} bytes as given to `allocate`
 */
export function free(at, bytes) {
  let start = at;
  let end = at + padded(bytes);
  heap.used -= end - start;
  let low = 0;
  for (let high = gaps.length / 2; low < high;) {
    const middle = (low + high) >> 1;
    if (gaps[2 * middle] < at) low = middle + 1;
    else high = middle;
  }
  let i = 2 * low;
  if (i < gaps.length && gaps[i] === end) end = gaps.splice(i, 2)[1];
  if (i > 0 && gaps[i - 1] === start) start = gaps.splice((i -= 2), 2)[0];
  if (end === top) top = start;
  else gaps.splice(i, 0, start, end);
}

/** The most that users' data and calls can hold together. */
function allowed() {
  // The last page stays free, so that the end of every buffer is a 32-bit address.
  return Math.min(heap.limit, addressable - 65536 - heapBase - overhead);
}

/** What the heap would span if it were committed now. */
function needed() {
  return top > reserved || top > addressable - 65536
    ? Math.max(heap.used, top - heapBase - overhead)
    : heap.used;
}

/** About how much more can be allocated. */
export function available() {
  return allowed() - Math.max(heap.used, top - heapBase - overhead);
}

/**
 * Refuses what has been allocated if it is too much.
 * @param {string} verb
 */
export function checkLimit(verb) {
  if (needed() <= allowed()) return;
  const limit = allowed() === heap.limit ? 'maxMemory allows' : 'WebAssembly allows';
  throw new RangeError(`${verb}: needs at least ${needed()} bytes of memory, but ${limit} ${allowed()}`);
}

/**
 * Makes all that has been allocated usable.
 * @param {string} verb
 */
export function commit(verb) {
  checkLimit(verb);
  if (top <= reserved) return;
  try {
    growTo(top);
  } catch (cause) {
    const message = `${verb}: needs ${top} bytes of memory, but this host allows only the ${reserved} in use`;
    throw new RangeError(message, { cause });
  }
}

/**
 * Allocates and commits what can be done without. Gives 0 if there is no room.
 * @param {number} bytes
 * @param {boolean} [forWorker] whether to leave it out of `heap.used`
 */
export function allocateSpare(bytes, forWorker = false) {
  const at = allocate(bytes);
  if (forWorker) countAsOverhead(padded(bytes));
  try {
    commit('');
    return at;
  } catch {
    (forWorker ? freeForWorker : free)(at, bytes);
    return 0;
  }
}

/**
 * @param {number} at
 * @param {number} bytes
 */
export function freeForWorker(at, bytes) {
  countAsOverhead(-padded(bytes));
  free(at, bytes);
}

/** @param {number} bytes */
function countAsOverhead(bytes) {
  overhead += bytes;
  heap.used -= bytes;
}
