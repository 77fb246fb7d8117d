// Bringing the tensors of several edge sets into wasm memory, each only once however many sets share it.
import { float64 } from '../tensor/dtypes.js';
import { operandAt, writeEndToEnd } from '../tensor/operand.js';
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
 * Operands that kernels are to read end to end. Rows are found fastest in one piece, so those that
 * must be copied in anyway are joined.
 * @param {Call} call
 * @param {Operand[]} operands
 * @param {Dtype} [as] by default a dtype that holds them all
 */
export function endToEnd(call, operands, as) {
  if (operands.length < 2 || operands.some(({ inWasm }) => inWasm)) return operands;
  const [{ name, shape, dtype: first }] = operands;
  const dtype = as ?? (operands.every((each) => each.dtype.read === first.read) ? first.read : float64);
  const rows = operands.reduce((sum, each) => sum + each.shape[0], 0);
  const joined = { shape: [rows, ...shape.slice(1)], dtype, store: call.memory };
  return [operandAt(name, writeEndToEnd(call, operands, joined))];
}

/**
 * The node values of several edge sets, end to end, and the row at which each set's start.
 * @typedef {{ pieces: Operand[], firstRows: number[] }} Stack
 */

/**
 * @param {Call} call
 * @param {Operand[]} operands one for each set
 * @param {Dtype} dtype that they are read as
 * @returns {Stack}
 */
export function stackRows(call, operands, dtype) {
  let rows = 0;
  const firstRows = mapDistinct(operands, ({ shape }) => {
    rows += shape[0];
    return rows - shape[0];
  });
  checkTotal(call, 'the list of values', rows);
  return { pieces: endToEnd(call, [...new Set(operands)], dtype), firstRows };
}
