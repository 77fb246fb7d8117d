// tensor and fromBytes.
import { checkKeys } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { blocking } from '../runtime/run.js';
import { isArrow } from './arrow.js';
import { decodeArrow } from './arrow-decoder.js';
import { convert } from './convert.js';
import { dtypeNamed, sizeOf } from './dtypes.js';
import { readInput } from './operand.js';
import { Reader } from './reader.js';
import { Resident } from './resident.js';
import { readShape } from './shape.js';
import { Tensor } from './tensor.js';
import { checkAttached } from './values.js';

/** @import { Dtype, TypedArray } from './dtypes.js' */

const LAYOUT_OPTIONS = new Set(['shape', 'dtype']);

/**
 * @param {import('./reader.js').Reader} errors
 * @param {TypedArray} data
 * @param {Dtype} dtype
 * @param {readonly number[]} shape
 */
function shaped(errors, data, dtype, shape) {
  if (sizeOf(shape) * dtype.parts !== data.length) {
    throw errors.rangeError(
      `there are ${data.length} numbers, but shape [${shape}] of ${dtype.name} needs ${sizeOf(shape) * dtype.parts}`,
    );
  }
  return new Tensor(data, shape, dtype.name);
}

const downloadArrow = /* @__PURE__ */ blocking(
  'tensor',
  // eslint-disable-next-line require-yield -- decoding needs a call's memory, but runs no job
  function* (call, column, /** @type {Dtype | undefined} */ wanted) {
    const { data, decoder, shape, dtype } = decodeArrow(call, 'input', column, wanted && !wanted.range);
    return new Tensor(decoder?.toArray() ?? /** @type {TypedArray} */ (data).slice(), shape, dtype.name);
  },
);

/**
 * @param {unknown} input
 * @param {unknown} [options]
 */
export function tensor(input, options) {
  const errors = new Reader('tensor');
  const given = checkKeys(errors, options, LAYOUT_OPTIONS, 'option');
  const wanted = given.dtype === undefined ? undefined : dtypeNamed(errors, 'dtype', given.dtype);
  let dense = input instanceof Resident ? input.download() : input;
  if (isArrow(input)) dense = downloadArrow(input, wanted);
  const operand = readInput(errors, 'input', dense, wanted);
  const dtype = wanted ?? operand.dtype;
  if (operand.dtype.parts > dtype.parts) {
    throw errors.typeError(`input is ${operand.dtype.name}, which ${dtype.name} cannot hold`);
  }
  let data = convert(errors, operand, dtype);
  // What was flattened or downloaded is a copy already.
  if (data === operand.data && dense === input && !Array.isArray(input)) {
    data = new dtype.Array(data.length);
    /** @type {Float64Array} */ (data).set(/** @type {Float64Array} */ (operand.data));
  }
  let shape = [...operand.shape];
  if (operand.dtype.parts < dtype.parts) {
    // The last axis holds `re, im` pairs.
    const numbers = shape.pop() ?? 1;
    if (numbers !== 2 || shape.length === 0) shape.push(Math.ceil(numbers / 2));
  }
  if (given.shape !== undefined) shape = readShape(errors, 'shape', given.shape);
  return shaped(errors, data, dtype, shape);
}

/**
 * @param {unknown} bytes
 * @param {unknown} options
 */
export function fromBytes(bytes, options) {
  const errors = new Reader('fromBytes');
  const given = checkKeys(errors, options, LAYOUT_OPTIONS, 'option');
  const dtype = dtypeNamed(errors, 'dtype', given.dtype);
  let view;
  if (ArrayBuffer.isView(bytes)) {
    checkAttached(errors, 'bytes', bytes.buffer);
    view = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  } else if (/ArrayBuffer]$/.test(Object.prototype.toString.call(bytes))) {
    checkAttached(errors, 'bytes', /** @type {ArrayBuffer} */ (bytes));
    view = new Uint8Array(/** @type {ArrayBuffer} */ (bytes));
  } else {
    throw errors.typeError(`bytes is ${shown(bytes)}, but must be an ArrayBuffer or a view of one`);
  }
  const each = dtype.bytes * dtype.parts;
  if (view.length % each) {
    throw errors.rangeError(`bytes has length ${view.length}, but ${dtype.name} needs a multiple of ${each}`);
  }
  const shape = given.shape === undefined ? [view.length / each] : readShape(errors, 'shape', given.shape);
  return shaped(errors, new dtype.Array(view.slice().buffer), dtype, shape);
}
