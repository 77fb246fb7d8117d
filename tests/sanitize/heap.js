// Stands in for js/runtime/heap.js: each buffer is an allocation of its own, of its exact size.
import { allocateExactly, release, reserved } from './engine.js';

/** An arena would hide overruns. */
export const ARENA_BYTES = 0;
export const heap = { used: 0, flattened: 0, limit: Infinity, handles: 0 };

export function allocate(bytes) {
  if (bytes > available()) throw new RangeError(`${bytes} bytes do not fit the sanitized memory`);
  heap.used += bytes;
  return allocateExactly(bytes);
}

export function free(at, bytes) {
  heap.used -= bytes;
  release(at);
}

export const available = () => Math.min(reserved / 2, heap.limit - heap.flattened) - heap.used;
export function checkLimit() {}
export function commit() {}

/** With no room for a worker or a second lane, work is still split for `threads`, but all runs here. */
export const allocateSpare = () => 0;
export const freeForWorker = free;
