// The allocator of wasm memory. Allocating only hands out addresses; `commit` then grows the memory
// or refuses, so that a call knows all it needs before it takes any.
import { addressable, growTo, heapBase, reserved } from '../engine/engine.js';
import { addToGaps, largestGap, takeFromGaps } from './gaps.js';

/** A call takes its small buffers from one block of this size. */
export const ARENA_BYTES = 20480;
const ALIGNMENT = 64;

/** Bytes that users' data and calls hold, here and flattened in JS; the most that they may; the number of handles. */
export const heap = { used: 0, flattened: 0, limit: Infinity, handles: 0 };
/** Bytes that workers hold. */
let overhead = 0;
/** The end of what is allocated. */
let top = 0;

/** @param {number} bytes */
function padded(bytes) {
  // Any request this large is refused, and the cap keeps the sums exact until it is.
  return Math.ceil(Math.min(bytes || 1, 2 ** 44) / ALIGNMENT) * ALIGNMENT;
}

/** @param {number} bytes */
export function allocate(bytes) {
  const size = padded(bytes);
  heap.used += size;
  const reused = takeFromGaps(size);
  if (reused) return reused;
  const at = top || padded(heapBase);
  top = at + size;
  return at;
}

/**
 * @param {number} at
 * @param {number} bytes as given to `allocate`
 */
export function free(at, bytes) {
  const size = padded(bytes);
  heap.used -= size;
  top = addToGaps(at, at + size, top);
}

/** The last page stays free, so that the end of every buffer is a 32-bit address. */
const highestTop = () => addressable - 65536;

/** About how much more can be allocated in one piece. */
export function available() {
  return Math.min(heap.limit - heap.used - heap.flattened, Math.max(highestTop() - top, largestGap()));
}

/**
 * Refuses what has been allocated if it is too much.
 * @param {string} verb
 */
export function checkLimit(verb) {
  const held = heap.used + heap.flattened;
  if (held <= heap.limit && top <= highestTop()) return;
  const base = heapBase + overhead;
  const [needed, limit, allowed] =
    held > heap.limit && heap.limit < highestTop()
      ? [held, 'maxMemory', heap.limit]
      : [top - base, 'WebAssembly', highestTop() - base];
  const advice = heap.handles
    ? `; dispose() of the handles that you are done with (${heap.handles} are held)`
    : '';
  throw new RangeError(
    `${verb}: needs at least ${needed} bytes of memory, but ${limit} allows ${allowed}${advice}`,
  );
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
