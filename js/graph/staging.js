// Bringing the tensors of several edge sets into wasm memory, each only once however many sets share it.
import { operandAt } from '../tensor/operand.js';
import { checkTotal } from './sets.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 */

/**
 * Like `map`, but equal items share one result.
 * @template T, U
 * @param {readonly T[]} items
 * @param {(item: T, i: number) => U} transform
 */
export function mapDistinct(items, transform) {
  /** @type {Map<T, U>} */
  const results = new Map();
  return Array.from(items, (item, i) => {
    if (!results.has(item)) results.set(item, transform(item, i));
    return /** @type {U} */ (results.get(item));
  });
}

/**
 * The operands in wasm memory, where several jobs can read them.
 * @param {Call} call
 * @param {Operand[]} operands
 * @param {Dtype} [as] what to convert them to
 */
export function stageAll(call, operands, as) {
  return mapDistinct(operands, (operand) => {
    const dtype = as ?? operand.dtype;
    const at = call.inputs.stage(operand, dtype);
    return operandAt(operand.name, { at, shape: operand.shape, dtype, store: call.memory });
  });
}

/**
 * Lays node values end to end.
 * @param {Call} call
 * @param {Operand[]} operands one for each set
 * @returns {{ pieces: Operand[], firstRows: number[] }} with the row at which each set's values start
 */
export function stackRows(call, operands) {
  let rows = 0;
  const firstRows = mapDistinct(operands, ({ shape }) => {
    rows += shape[0];
    return rows - shape[0];
  });
  checkTotal(call, 'the list of values', rows);
  return { pieces: [...new Set(operands)], firstRows };
}
