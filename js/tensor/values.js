// Telling JS's own arrays and Dates, from any realm, and checking them.
import { dtypeOfArray, float16 } from './dtypes.js';

/**
 * @import { Errors } from '../checks/errors.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 */

/**
 * @param {Errors} errors
 * @param {string} name
 * @param {ArrayBufferLike} buffer
 */
export function checkAttached(errors, name, buffer) {
  try {
    new Uint8Array(buffer, 0, 0);
  } catch {
    throw errors.typeError(`${name} has a detached buffer; it was transferred, or its memory has grown`);
  }
}

/**
 * Checks a typed array, and gives Float16Array's bits as a Uint16Array.
 * @param {Errors} errors
 * @param {string} name
 * @param {TypedArray} array
 * @param {Dtype} dtype
 * @returns {TypedArray}
 */
export function storageOf(errors, name, array, dtype) {
  if (array.length === 0) checkAttached(errors, name, array.buffer);
  return dtype === float16 ? new Uint16Array(array.buffer, array.byteOffset, array.length) : array;
}

/**
 * @param {unknown} value
 * @returns {value is ArrayLike<unknown>}
 */
export function isList(value) {
  return Array.isArray(value) || dtypeOfArray(value) !== undefined;
}

/**
 * @param {unknown} value
 * @returns {value is Date}
 */
export function isDate(value) {
  return value instanceof Date || Object.prototype.toString.call(value) === '[object Date]';
}
