// The garbage collector cannot see wasm memory, so it would leave dropped handles until that ran out.
// It does count ArrayBuffers, so some stand in for what handles hold. They are never touched, and
// so take address space but no memory.
import { defer, now, repeat, spareAddressSpace } from '#host';
import { available, heap } from './heap.js';

/** Above 32 MiB, glibc always maps fresh pages and so need not clear them. */
const BLOCK_BYTES = 33 << 20;
/** A program that disposes of its handles keeps this many more, so as not to cause collections. */
const SLACK_BLOCKS = 4;
/** The ballast shrinks at most this often, since each regrowth sets off a few full collections. */
const SHRINK_MS = 500;
/** Under a lower `maxMemory` each byte weighs more, so that the collector comes in time. */
const USUAL_ROOM = 2 ** 30;
/** About how long a collection takes, beside a busy main thread. */
const COLLECTION_MS = 10;

/** @type {ArrayBuffer[]} */
const blocks = [];
let shrunkAt = -Infinity;

const blocksWanted = () =>
  Math.floor((heap.used * Math.max(1, USUAL_ROOM / Math.max(heap.limit, heap.used, 1))) / BLOCK_BYTES);

/** Follows the memory in use when a call has ended. Says whether that has grown by a block. */
export function weighHandles() {
  const wanted = blocksWanted();
  if (wanted + SLACK_BLOCKS < blocks.length && now() - shrunkAt > SHRINK_MS) {
    blocks.length = wanted + SLACK_BLOCKS;
    shrunkAt = now();
  }
  if (wanted <= blocks.length) return false;
  try {
    while (blocks.length < wanted && spareAddressSpace() > USUAL_ROOM)
      blocks.push(new ArrayBuffer(BLOCK_BYTES));
  } catch {
    // A host that is short of address space collects sooner by itself.
  }
  return true;
}

/**
 * Dropped handles are freed only when the event loop turns, which awaits alone do not make it do.
 * Once half the memory is gone, this also gives the collector time to finish.
 * @returns {Promise<void>}
 */
export function letCollect() {
  return new Promise((resolve) => {
    if (heap.used < available()) return defer(resolve);
    const stop = repeat(() => resolve(stop()), COLLECTION_MS);
  });
}

/** After the collector has freed a handle, the next to be dropped must count at once. */
export function dropSlack() {
  blocks.length = Math.min(blocks.length, blocksWanted());
}
