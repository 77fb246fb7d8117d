// Checking options and scalar arguments.
import { shown } from './errors.js';

/** @import { Errors } from './errors.js' */
/** @typedef {Readonly<Record<string, any>>} Options */

/**
 * What a name from a fixed list stands for.
 * @template T
 * @param {Errors} errors
 * @param {string} kind as in "reducer"
 * @param {ReadonlyMap<string, T>} known
 * @param {unknown} name
 */
export function named(errors, kind, known, name) {
  const found = known.get(/** @type {string} */ (name));
  if (found) return found;
  const advice = typeof name === 'object' ? ', with any options after it' : '';
  const problem =
    typeof name === 'string' ? `unknown ${kind} ${shown(name)}` : `the ${kind} is ${shown(name)}`;
  throw errors.typeError(`${problem}; expected one of ${[...known.keys()].join(', ')}${advice}`);
}

const NO_OPTIONS = Object.freeze({});

/**
 * @param {Errors} errors
 * @param {unknown} object
 * @param {ReadonlySet<string> | undefined} known its keys; undefined for any
 * @param {string} kind what a key is, as in "option"
 * @returns {Options}
 */
export function checkKeys(errors, object, known, kind) {
  if (object === undefined) return NO_OPTIONS;
  if (typeof object !== 'object' || object === null || Symbol.iterator in object) {
    throw errors.typeError(`expected an object of ${kind}s, but got ${shown(object)}`);
  }
  if (!known) return object;
  for (const key in object) {
    if (!known.has(key))
      throw errors.typeError(`unknown ${kind} ${shown(key)}; expected ${[...known].join(', ')}`);
  }
  return object;
}

/**
 * @param {Errors} errors
 * @param {string} name
 * @param {unknown} value
 */
export function flag(errors, name, value = false) {
  if (typeof value !== 'boolean')
    throw errors.typeError(`${name} is ${shown(value)}, but must be true or false`);
  return value;
}

/**
 * Any number but NaN.
 * @param {Errors} errors
 * @param {string} name
 * @param {unknown} value
 */
export function number(errors, name, value) {
  if (typeof value !== 'number') throw errors.typeError(`${name} is ${shown(value)}, but must be a number`);
  if (Number.isNaN(value)) throw errors.rangeError(`${name} is NaN, but must be a number`);
  return value;
}

/**
 * @param {Errors} errors
 * @param {string} name
 * @param {unknown} given
 * @param {number} least
 * @param {number} most
 */
export function wholeNumber(errors, name, given, least, most) {
  const value = number(errors, name, typeof given === 'bigint' ? Number(given) : given);
  if (!Number.isInteger(value) || value < least || value > most) {
    const range = Number.isFinite(most)
      ? ` from ${least} to ${most}`
      : Number.isFinite(least)
        ? `, ${least} or more`
        : '';
    throw errors.rangeError(`${name} is ${value}, but must be a whole number${range}`);
  }
  return value;
}

/**
 * An axis of x, which may count from the end, as a position.
 * @param {Errors} errors
 * @param {unknown} given
 * @param {number} rank
 */
export function axisOf(errors, given, rank) {
  if (rank === 0) throw errors.rangeError(`axis is ${shown(given)}, but x has no axes`);
  const axis = wholeNumber(errors, 'axis', given, -rank, rank - 1);
  return axis < 0 ? axis + rank : axis;
}
