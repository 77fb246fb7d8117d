// Moving bytes between JS arrays and wasm memory.
import { copyBytes } from '#host';
import { buffer } from '../engine/engine.js';

/** @import { Dtype, TypedArray } from '../tensor/dtypes.js' */

// Below this, making byte views costs more than the host's faster copy saves.
const SMALL_BYTES = 8192;

/** Views of all of wasm memory, by dtype code. @type {TypedArray[]} */
let views = [];
/** @type {ArrayBuffer} */
let viewed;

/** @param {Dtype} dtype */
export function viewOf(dtype) {
  if (viewed !== buffer) {
    viewed = buffer;
    views = [];
  }
  return /** @type {Float64Array} */ (views[dtype.code] ??= new dtype.Array(buffer));
}

/**
 * @param {TypedArray} data
 * @param {number} start in bytes
 * @param {number} length in bytes
 */
function bytesOf(data, start, length) {
  return new Uint8Array(data.buffer, data.byteOffset + start, length);
}

/**
 * @param {TypedArray} data
 * @param {Dtype} dtype
 * @param {number} at
 */
export function copyIn(data, dtype, at) {
  const bytes = data.length * dtype.bytes;
  if (bytes < SMALL_BYTES) viewOf(dtype).set(/** @type {Float64Array} */ (data), at / dtype.bytes);
  else copyBytes(bytesOf(data, 0, bytes), new Uint8Array(buffer, at, bytes));
}

/**
 * Fills elements `first` to `first + count` of `data` from those at `at`.
 * @param {number} at
 * @param {Dtype} dtype
 * @param {TypedArray} data
 * @param {number} first
 * @param {number} count
 */
export function copyOut(at, dtype, data, first, count) {
  const size = dtype.bytes;
  if (count * size < SMALL_BYTES) {
    const from = at / size;
    /** @type {Float64Array} */ (data).set(viewOf(dtype).subarray(from, from + count), first);
  } else {
    const from = new Uint8Array(buffer, at, count * size);
    copyBytes(from, bytesOf(data, first * size, count * size));
  }
}
