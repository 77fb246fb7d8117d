// tensor, fromBytes and factorize.
import { checkKeys } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { blocking } from '../runtime/run.js';
import { isArrow } from './arrow.js';
import { decodeArrow } from './arrow-decoder.js';
import { convert } from './convert.js';
import { dtypeNamed, dtypeOfArray, sizeOf } from './dtypes.js';
import { checkAttached } from './nested.js';
import { readInput } from './operand.js';
import { Reader } from './reader.js';
import { Resident } from './resident.js';
import { readShape } from './shape.js';
import { Tensor } from './tensor.js';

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

/** @param {unknown} input */
export function factorize(input) {
  const errors = new Reader('factorize');
  if (typeof input !== 'object' || input === null || !(Symbol.iterator in input)) {
    throw errors.typeError(`keys is ${shown(input)}, but must be an array or another iterable`);
  }
  const iterable = /** @type {Iterable<unknown> & ArrayLike<unknown>} */ (input);
  const list = Array.isArray(input) || dtypeOfArray(input) ? iterable : [...iterable];
  if (ArrayBuffer.isView(list)) checkAttached(errors, 'keys', list.buffer);
  const index = new Int32Array(list.length);
  /** @type {unknown[]} */
  const keys = [];
  const [byValue, byTime] = [new Map(), new Map()];
  for (let i = 0; i < list.length; i++) {
    let key = list[i] ?? null;
    let [seen, identity] = [byValue, key];
    if (key !== null && (typeof key === 'object' || typeof key === 'function')) {
      if (Object.prototype.toString.call(key) !== '[object Date]') {
        throw errors.typeError(`keys[${i}] is ${shown(key)}, but a key must be a primitive or a Date`);
      }
      [seen, identity] = [byTime, Number(key)];
    }
    if (Number.isNaN(identity)) [seen, identity, key] = [byValue, null, null];
    let id = seen.get(identity);
    if (id === undefined) seen.set(identity, (id = keys.push(key) - 1));
    index[i] = id;
  }
  return { index: new Tensor(index, [index.length], 'int32'), keys };
}
