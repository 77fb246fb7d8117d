// What reading an input needs, in a verb or outside one, and the limits on what it may stand for.
import { Errors } from '../checks/errors.js';
import { heap } from '../runtime/heap.js';

/** @import { Dtype } from './dtypes.js' */

/** A sparse array, shared rows or a stride of 0 can stand for any number of values. */
const MAX_EXPANSION = 2 ** 28;
const MAX_COPY_BYTES = 2 ** 32;

/** Errors that name a verb, and room for what is flattened. A Call serves as one. */
export class Reader extends Errors {
  /**
   * @param {Dtype} dtype
   * @param {number} length
   */
  array(dtype, length) {
    return new dtype.Array(length);
  }
}

/**
 * Refuses an input that would be too many values, or rows, to visit one by one.
 * @param {Errors} errors
 * @param {string} name
 * @param {readonly number[]} shape
 * @param {number} count
 */
export function checkExpansion(errors, name, shape, count) {
  if (count <= MAX_EXPANSION) return;
  throw errors.rangeError(
    `${name} has shape [${shape}], but plain arrays and views that repeat elements may have at most ${MAX_EXPANSION}; pass one typed array`,
  );
}

/**
 * An array for a dense copy of an input, if the limits on memory allow it.
 * @param {Reader} reader
 * @param {string} name
 * @param {Dtype} dtype
 * @param {number} length
 */
export function roomToFlatten(reader, name, dtype, length) {
  const bytes = length * dtype.bytes;
  const left = Math.max(0, heap.limit - heap.used - heap.flattened);
  if (bytes <= Math.min(left, MAX_COPY_BYTES)) return reader.array(dtype, length);
  const limit = bytes > left ? `maxMemory leaves ${left}` : `the limit is ${MAX_COPY_BYTES}`;
  throw reader.rangeError(`a dense copy of ${name} needs ${bytes} bytes of memory, but ${limit}`);
}
