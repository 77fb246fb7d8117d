// Reading every form of input as one kind of thing.
import { stateOf } from '../runtime/store.js';
import { isArrow } from './arrow.js';
import { decodeArrow } from './arrow-decoder.js';
import { readDescribed } from './described.js';
import { dtypeOfArray, sizeOf } from './dtypes.js';
import { flatten } from './nested.js';
import { Resident } from './resident.js';
import { storageOf } from './values.js';

/**
 * @import { Decoder } from '../engine/streams.js'
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Reader } from './reader.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 * @import { Placed } from './resident.js'
 */

/**
 * What each form of input is read into. The fields are those of an Operand.
 * @typedef {object} Contents
 * @property {readonly number[]} shape
 * @property {Dtype} dtype
 * @property {TypedArray} [data]
 * @property {number} [at]
 * @property {Store} [store]
 * @property {Decoder & { origin: object, toArray(): TypedArray }} [decoder]
 * @property {boolean} [plain]
 * @property {boolean} [booleans]
 * @property {unknown[]} [originals]
 */

/** A row-major tensor: in a JS array, in wasm memory, or behind a decoder. */
export class Operand {
  /** Its address and owner, if it is in wasm memory. */
  at = 0;
  /** @type {Store | undefined} */
  store;
  /** What reads it, if it is in JS but not as one dense array. @type {Contents['decoder']} */
  decoder;
  /** Whether it was plain JS numbers, and whether any was a boolean. */
  plain = false;
  booleans = false;
  /** The user's typed arrays, nested to any depth, where `data` is not one of them. @type {unknown[] | undefined} */
  originals;
  /** For errors: what its ids must be, and how many numbers of its source come before it. */
  limit = '';
  skipped = 0;
  #data;

  /**
   * @param {string} name
   * @param {TypedArray | undefined} data
   * @param {readonly number[]} shape
   * @param {Dtype} dtype
   */
  constructor(name, data, shape, dtype) {
    this.name = name;
    this.#data = data;
    this.shape = shape;
    this.dtype = dtype;
    /** In numbers, so two for each complex element. */
    this.length = data ? data.length : sizeOf(shape) * dtype.parts;
  }

  get inWasm() {
    return !this.#data && !this.decoder;
  }

  get bytes() {
    return this.length * this.dtype.bytes;
  }

  /** Its values, unless it is in wasm memory. Asking has a decoder copy them all, so kernels take a source. */
  get data() {
    return (this.#data ??= this.decoder?.toArray());
  }
}

/**
 * @param {string} name
 * @param {Placed} placed
 */
export function operandAt(name, { at, shape, dtype, store }) {
  const operand = new Operand(name, undefined, shape, dtype);
  operand.at = at;
  operand.store = store;
  return operand;
}

/**
 * @param {string} name
 * @param {Contents} contents
 */
function operandOf(name, contents) {
  const { data, shape, dtype, at = 0, store, decoder, originals, plain = false, booleans = false } = contents;
  const operand = new Operand(name, data, shape, dtype);
  operand.at = at;
  operand.store = store;
  operand.decoder = decoder;
  operand.originals = originals;
  operand.plain = plain;
  operand.booleans = booleans;
  return operand;
}

/**
 * Reads any input but an Arrow column, which needs a call.
 * @param {Reader} reader
 * @param {string} name
 * @param {unknown} input
 * @param {Dtype} [wanted] the dtype that the user has asked to convert it to
 */
export function readInput(reader, name, input, wanted) {
  const dtype = dtypeOfArray(input);
  if (dtype) {
    const data = storageOf(reader, name, /** @type {TypedArray} */ (input), dtype);
    return new Operand(name, data, [data.length], dtype);
  }
  if (Array.isArray(input)) return operandOf(name, flatten(reader, name, input, wanted));
  if (input instanceof Resident)
    return operandAt(name, /** @type {Placed} */ (stateOf(input, `${reader.verb}: ${name}`)));
  const isScalar = typeof input === 'number' || typeof input === 'bigint';
  return operandOf(
    name,
    readDescribed(reader, name, isScalar ? { data: [input], shape: [] } : input, wanted),
  );
}

/**
 * Reads an input of a call, and keeps it alive.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 */
export function readOperand(call, name, input) {
  const operand = isArrow(input)
    ? operandOf(name, decodeArrow(call, name, input))
    : readInput(call, name, input);
  if (operand.originals || !operand.inWasm) call.inputs.operands.push(operand);
  else if (operand.store) call.memory.hold(operand.store);
  return operand;
}

/**
 * The same, for an input that cannot be complex.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 */
export function readReal(call, name, input) {
  const operand = readOperand(call, name, input);
  if (operand.dtype.parts === 2) throw call.typeError(`${name} is ${operand.dtype.name}, but must be real`);
  return operand;
}

/**
 * Makes one tensor of the rows of several.
 * @param {Call} call
 * @param {Operand[]} operands
 * @param {Omit<Placed, 'at'>} form
 * @returns {Placed}
 */
export function writeEndToEnd(call, operands, { shape, dtype, store }) {
  const at = store.allocate(sizeOf(shape) * dtype.parts * dtype.bytes);
  let out = at;
  for (const operand of operands) {
    call.inputs.write(operand, dtype, out);
    out += operand.length * dtype.bytes;
  }
  return { at, shape, dtype, store };
}

/**
 * Checks that an operand is `[n]` or `[n, 1]`.
 * @param {Call} call
 * @param {Operand} operand
 * @param {number} [length] n, if it is known
 * @param {string} [counted] what there are n of, as in "x has 5 rows"
 */
export function checkVector(call, operand, length, counted) {
  const { name, shape } = operand;
  if (shape.length !== 1 && (shape.length !== 2 || shape[1] !== 1)) {
    throw call.rangeError(`${name} has shape [${shape}], but must have shape [n] or [n, 1]`);
  }
  if (length !== undefined && shape[0] !== length) {
    throw call.rangeError(
      `${name} has length ${shape[0]}, but must have one for each of the ${length} ${counted}`,
    );
  }
  return operand;
}

/**
 * @param {readonly number[]} a
 * @param {readonly number[]} b
 */
export function sameShape(a, b) {
  return a.length === b.length && a.every((length, axis) => length === b[axis]);
}

/**
 * Whether two operands are the very same values, and not merely equal.
 * @param {Operand} a
 * @param {Operand} b
 */
export function sameValues(a, b) {
  const origin = (/** @type {Operand} */ operand) => operand.decoder?.origin ?? operand.data ?? operand.at;
  return origin(a) === origin(b) && a.dtype === b.dtype && sameShape(a.shape, b.shape);
}
