// Making room for results, and handing them over as the call's options ask.
import { shown } from '../checks/errors.js';
import { checkLimit } from '../runtime/heap.js';
import { Store } from '../runtime/store.js';
import { copyOut } from '../runtime/transfer.js';
import { dtypeOfArray, sizeOf } from './dtypes.js';
import { Resident } from './resident.js';
import { Tensor } from './tensor.js';
import { checkAttached } from './values.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 * @import { Placed } from './resident.js'
 */

/** An async call copies out this much at a time: a few milliseconds, with the page faults. */
export const SLICE_BYTES = 4 << 20;

/**
 * @param {Call} call
 * @param {TypedArray} out
 * @param {Dtype} dtype
 * @param {number} length
 */
function checkOut(call, out, dtype, length) {
  if (dtypeOfArray(out)?.code !== dtype.code) {
    throw call.typeError(`out is ${shown(out)}, but a result of ${dtype.name} needs a ${dtype.Array.name}`);
  }
  if (out.length === 0) checkAttached(call, 'out', out.buffer);
  if (out.length !== length)
    throw call.rangeError(`out has length ${out.length}, but the result has ${length}`);
  if (call.inputs.operands.some((operand) => overlaps(out, operand.originals ?? operand.data))) {
    throw call.rangeError('out overlaps an input, but must lie apart from all of them');
  }
}

/**
 * @param {TypedArray} out
 * @param {unknown} input a typed array, or arrays of them at any depth
 * @returns {boolean}
 */
function overlaps(out, input) {
  if (Array.isArray(input)) return input.some((part) => overlaps(out, part));
  if (!ArrayBuffer.isView(input) || input.buffer !== out.buffer) return false;
  const end = Math.min(out.byteOffset + out.byteLength, input.byteOffset + input.byteLength);
  return end > Math.max(out.byteOffset, input.byteOffset);
}

/**
 * Refuses `out` for a verb that has several results.
 * @param {Call} call
 */
export function refuseOut(call) {
  if (call.out !== undefined) throw call.typeError('out takes a single result, but this call has several');
}

/**
 * The array for a result that is never whole in wasm memory. It has the same limit as any other.
 * @param {Call} call
 * @param {readonly number[]} shape
 * @param {Dtype} dtype
 */
export function makeArray(call, shape, dtype) {
  const room = new Store();
  const length = sizeOf(shape) * dtype.parts;
  try {
    room.allocate(length * dtype.bytes);
    checkLimit(call.verb);
  } finally {
    room.release();
  }
  if (call.out !== undefined) checkOut(call, call.out, dtype, length);
  return call.out ?? new dtype.Array(length);
}

/**
 * Room for a result. Call it once the inputs are read.
 * @param {Call} call
 * @param {readonly number[]} shape
 * @param {Dtype} dtype
 * @returns {Placed}
 */
export function makeResult(call, shape, dtype) {
  const length = sizeOf(shape) * dtype.parts;
  if (call.out !== undefined) checkOut(call, call.out, dtype, length);
  const store = call.keep ? call.memory.child() : call.memory;
  const at = call.keep ? store.allocate(length * dtype.bytes) : call.memory.temporary(length * dtype.bytes);
  return { at, shape, dtype, store };
}

/**
 * @param {Call} call
 * @param {Placed} result
 * @returns {Steps<Tensor | Resident>}
 */
export function* deliver(call, result) {
  call.inputs.commit();
  if (call.keep) return call.give(new Resident(result));
  const { at, shape, dtype } = result;
  const length = sizeOf(shape) * dtype.parts;
  const data = call.out ?? new dtype.Array(length);
  const slice = SLICE_BYTES / dtype.bytes;
  for (let first = 0; first < length; first += slice) {
    const count = Math.min(slice, length - first);
    if (length > slice / 2) yield;
    if (call.out) call.beginOut();
    copyOut(at + first * dtype.bytes, dtype, data, first, count);
  }
  return new Tensor(data, shape, dtype.name);
}

/**
 * @param {Call} call
 * @param {[string, Placed][]} results
 * @returns {Steps<Record<string, Tensor | Resident>>}
 */
export function* deliverNamed(call, results) {
  /** @type {Record<string, Tensor | Resident>} */
  const named = {};
  for (const [name, result] of results) named[name] = yield* deliver(call, result);
  return named;
}
