// How `add` and `linear` take their operands.
import { isWorthStreaming } from '../runtime/inputs.js';
import { float32, float64 } from '../tensor/dtypes.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 */

/**
 * The dtype of the arithmetic and the result: float32 if that holds every operand but plain
 * numbers, which go along with the others.
 * @param {Operand[]} operands
 */
export function arithmeticOf(operands) {
  const typed = operands.filter(({ plain }) => !plain);
  const narrow = typed.length > 0 && typed.every(({ dtype }) => dtype === float32 || dtype.bytes <= 2);
  return narrow ? float32 : float64;
}

/**
 * A source for an operand that is read once from end to end, so that a JS array need not be copied first.
 * @param {Call} call
 * @param {Operand} operand
 */
export function readOnce({ inputs }, operand) {
  inputs.streaming ||= isWorthStreaming(operand);
  return inputs.streamed(operand);
}
