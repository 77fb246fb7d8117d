// Reading the ids of points, and the indices that stand for them.
import { shown } from '../checks/errors.js';
import { isArrow } from '../tensor/arrow.js';
import { numberAt } from '../tensor/dtypes.js';
import { readReal } from '../tensor/operand.js';
import { download } from '../tensor/resident.js';

/**
 * @import { Errors } from '../checks/errors.js'
 * @import { Call } from '../runtime/call.js'
 * @import { Placed } from '../tensor/resident.js'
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
 * The values of one id, an iterable, or a tensor in any form.
 * @param {Call} call
 * @param {string} name
 * @param {any} input
 * @returns {Iterable<unknown>}
 */
function valuesOf(call, name, input) {
  if (typeof input === 'object' && input?.[Symbol.iterator]) return input;
  if (!(input?.shape ?? input?.dims ?? isArrow(input))) return [readId(call, name, input)];
  // Decoding strings here would add to the download of every program that searches.
  if (isArrow(input) && /Utf8/.test(input.type)) {
    throw call.typeError(`${name} is an Arrow Data of strings; pass makeVector(data)`);
  }
  const operand = readReal(call, name, input);
  const data = operand.data ?? download(/** @type {Placed} */ (operand)).data;
  return Array.from({ length: data.length }, (_, i) => numberAt(data, operand.dtype, i));
}

/**
 * One id or many, as a new array.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 * @returns {Id[]}
 */
export function readIds(call, name, input) {
  const ids = [];
  for (const id of valuesOf(call, name, input)) {
    ids.push(isId(id) && id !== 0 ? id : readId(call, `${name}[${ids.length}]`, id));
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
