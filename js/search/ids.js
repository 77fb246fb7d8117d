// Reading the ids of points, and the indices that stand for them.
import { shown } from '../checks/errors.js';
import { Tensor } from '../tensor/tensor.js';

/**
 * @import { Errors } from '../checks/errors.js'
 * @typedef {string | number} Id
 */

/** An async call looks up or enters this many ids at a time. */
export const SLICE_IDS = 4096;

/**
 * @param {unknown} value
 * @returns {value is Id}
 */
export function isId(value) {
  return typeof value === 'string' || Number.isSafeInteger(value);
}

/**
 * @param {Errors} errors
 * @param {string} name
 * @param {unknown} given
 * @returns {Id}
 */
export function readId(errors, name, given) {
  const id = typeof given === 'bigint' ? Number(given) : given;
  // Adding 0 makes -0 the same as 0.
  if (isId(id)) return typeof id === 'number' ? id + 0 : id;
  const message = `${name} is ${shown(given)}, but an id must be a string or a safe integer`;
  throw typeof id === 'number' ? errors.rangeError(message) : errors.typeError(message);
}

/**
 * One id, or any iterable of them, as a new array.
 * @param {Errors} errors
 * @param {string} name
 * @param {unknown} input
 * @returns {Id[]}
 */
export function readIds(errors, name, input) {
  const list = input instanceof Tensor ? input.data : input;
  if (typeof list !== 'object' || list === null || !(Symbol.iterator in list)) {
    return [readId(errors, name, input)];
  }
  const ids = [];
  for (const id of /** @type {Iterable<unknown>} */ (list)) {
    ids.push(isId(id) && id !== 0 ? id : readId(errors, `${name}[${ids.length}]`, id));
  }
  return ids;
}

/**
 * Sorts numbers in place, and gives each that lies in 0…limit - 1 once.
 * @template {Int32Array | Float64Array} T
 * @param {T} numbers
 * @param {number} limit
 */
export function distinctAscending(numbers, limit) {
  numbers.sort();
  return numbers.filter((number, i) => number >= 0 && number < limit && number !== numbers[i - 1]);
}
