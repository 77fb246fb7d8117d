// Converting JS-held values to another dtype's storage, refusing what it cannot hold.
import { elementName } from '../checks/errors.js';
import { float16, float64, numberAt, toFloat16 } from './dtypes.js';

/** @import { Dtype, TypedArray } from './dtypes.js' */

/**
 * @param {Dtype} dtype
 * @param {number} value
 */
export function canHold({ range, bytes }, value) {
  if (range) return Number.isInteger(value) && value >= range[0] && value <= range[1];
  if (bytes === 8 || !Number.isFinite(value)) return true;
  return bytes === 4 ? Number.isFinite(Math.fround(value)) : Math.abs(value) < 65520;
}

/**
 * Stores a value as a dtype, and says whether that can hold it. A float dtype rounds it.
 * @param {TypedArray} data
 * @param {Dtype} dtype
 * @param {number} i
 * @param {number | bigint} value
 */
export function store(data, dtype, i, value) {
  if (dtype.range && dtype.read === float64) {
    if (typeof value === 'number' && !Number.isInteger(value)) return false;
    data[i] = BigInt(value);
    return data[i] === BigInt(value);
  }
  const number = Number(value);
  data[i] = dtype === float16 ? toFloat16(number) : number;
  return canHold(dtype, number) && (typeof value === 'number' || Number.isFinite(number));
}

/**
 * Converts number by number, and gives the input's own data if there is nothing to do.
 * @param {import('../checks/errors.js').Errors} errors
 * @param {Pick<import('./operand.js').Operand, 'name' | 'data' | 'shape' | 'dtype'>} input
 * @param {Dtype} dtype
 */
export function convert(errors, { name, data, shape, dtype: stored }, dtype) {
  const from = /** @type {TypedArray} */ (data);
  if (dtype.code === stored.code) return from;
  const converted = new dtype.Array(from.length);
  for (let i = 0; i < from.length; i++) {
    const value = stored === float16 ? numberAt(from, stored, i) : from[i];
    if (store(converted, dtype, i, value)) continue;
    const element = elementName(name, shape, Math.floor(i / stored.parts));
    throw errors.rangeError(`${element} is ${value}, which ${dtype.name} cannot hold`);
  }
  return converted;
}
