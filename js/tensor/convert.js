// Converting JS-held values to another dtype's storage, refusing what it cannot hold.
import { elementName } from '../checks/errors.js';
import { float16, float64, toFloat16 } from './dtypes.js';
import { numberAt } from './nested.js';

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
 * Converts number by number, and gives the operand's own data if there is nothing to do.
 * @param {import('./reader.js').Reader} errors
 * @param {import('./operand.js').Operand} operand
 * @param {Dtype} dtype
 */
export function convert(errors, operand, dtype) {
  const from = /** @type {TypedArray} */ (operand.data);
  if (dtype.code === operand.dtype.code) return from;
  const data = new dtype.Array(from.length);
  const big = dtype.range !== undefined && dtype.read === float64;
  const bounds = operand.dtype.range;
  for (let i = 0; i < from.length; i++) {
    const value = numberAt(from, operand.dtype, i);
    const inexact = bounds !== undefined && (from[i] < bounds[0] || from[i] > bounds[1]);
    if (inexact || !canHold(dtype, value)) {
      const name = elementName(operand.name, operand.shape, Math.floor(i / operand.dtype.parts));
      throw errors.rangeError(
        `${name} is ${inexact ? from[i] : value}, which ${inexact ? 'float64' : dtype.name} cannot hold`,
      );
    }
    data[i] = big ? BigInt(value) : dtype === float16 ? toFloat16(value) : value;
  }
  return data;
}
