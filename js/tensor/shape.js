// Shapes that users give.
import { Errors, shown } from '../checks/errors.js';
import { dtypeOfArray, sizeOf } from './dtypes.js';

/**
 * @param {Errors} errors
 * @param {string} subject
 * @param {unknown} lengths
 * @param {number} [least] the least length allowed
 */
export function readShape(errors, subject, lengths, least = 0) {
  if (!Array.isArray(lengths) && !dtypeOfArray(lengths)) {
    throw errors.typeError(`${subject} is ${shown(lengths)}, but must be an array of lengths`);
  }
  const given = /** @type {unknown[]} */ (lengths);
  const shape = new Array(given.length);
  for (let axis = 0; axis < given.length; axis++) {
    const length = typeof given[axis] === 'bigint' ? Number(given[axis]) : given[axis];
    if (!Number.isSafeInteger(length) || /** @type {number} */ (length) < least) {
      const message = `${subject}[${axis}] is ${shown(length)}, but must be a whole number, ${least} or more`;
      throw typeof length === 'number' ? errors.rangeError(message) : errors.typeError(message);
    }
    shape[axis] = length;
  }
  return /** @type {number[]} */ (shape);
}

/**
 * The argument of `reshape`, with any length of −1 worked out.
 * @param {readonly number[]} current
 * @param {unknown} lengths
 */
export function reshaped(current, lengths) {
  const errors = new Errors('reshape');
  const given = readShape(errors, 'shape', lengths, -1);
  const known = given.filter((length) => length >= 0);
  if (known.length < given.length - 1) {
    throw errors.rangeError(`shape is [${given}], but only one length may be -1`);
  }
  const size = sizeOf(current);
  const shape = given.map((length) => (length < 0 ? size / sizeOf(known) : length));
  if (!shape.every(Number.isInteger) || sizeOf(shape) !== size) {
    throw errors.rangeError(`shape is [${given}], but must fit the ${size} elements of shape [${current}]`);
  }
  return shape;
}
