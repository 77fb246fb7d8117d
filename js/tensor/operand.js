// Reading every form of input as one kind of thing.
import { shown } from '../checks/errors.js';
import { stateOf } from '../runtime/store.js';
import { convert } from './convert.js';
import { DTYPES, dtypeOfArray, float64, sizeOf, uint8 } from './dtypes.js';
import { flatten, storageOf } from './nested.js';
import { Resident } from './resident.js';
import { densify } from './strided.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Reader } from './reader.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 * @import { Placed } from './resident.js'
 */

/** A dense row-major tensor, in a JS array or in wasm memory. */
export class Operand {
  /** Its address and owner, if it has no `data`. */
  at = 0;
  /** @type {Store | undefined} */
  store;
  /** Whether it was plain JS numbers, and whether any was a boolean. */
  plain = false;
  booleans = false;
  /** The user's arrays, where `data` is a copy of them. @type {ArrayLike<unknown>[] | undefined} */
  originals;
  /** For errors: what its ids must be, and how many numbers of its source come before it. */
  limit = '';
  skipped = 0;

  /**
   * @param {string} name
   * @param {TypedArray | undefined} data
   * @param {readonly number[]} shape
   * @param {Dtype} dtype
   */
  constructor(name, data, shape, dtype) {
    this.name = name;
    this.data = data;
    this.shape = shape;
    this.dtype = dtype;
    /** In numbers, so two for each complex element. */
    this.length = data ? data.length : sizeOf(shape) * dtype.parts;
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

/** Names that other libraries give to a kind of storage, which says the dtype itself. */
const STORAGE_NAMES = new Set(['array', 'buffer', 'uint8_clamped', 'bigint64', 'biguint64', 'bool']);

/**
 * @param {Reader} errors
 * @param {string} subject
 * @param {unknown} name
 */
export function dtypeNamed(errors, subject, name) {
  const dtype = DTYPES.get(/** @type {string} */ (name));
  if (dtype) return dtype;
  throw errors.typeError(`${subject} is ${shown(name)}, but must be one of ${[...DTYPES.keys()].join(', ')}`);
}

/**
 * @param {Reader} errors
 * @param {string} subject
 * @param {unknown} lengths
 */
export function readShape(errors, subject, lengths) {
  if (!Array.isArray(lengths) && !dtypeOfArray(lengths)) {
    throw errors.typeError(`${subject} is ${shown(lengths)}, but must be an array of lengths`);
  }
  const given = /** @type {unknown[]} */ (lengths);
  const shape = new Array(given.length);
  for (let axis = 0; axis < given.length; axis++) {
    const length = typeof given[axis] === 'bigint' ? Number(given[axis]) : given[axis];
    if (!Number.isSafeInteger(length) || /** @type {number} */ (length) < 0) {
      const message = `${subject}[${axis}] is ${shown(length)}, but must be a whole number, 0 or more`;
      throw typeof length === 'number' ? errors.rangeError(message) : errors.typeError(message);
    }
    shape[axis] = length;
  }
  return /** @type {number[]} */ (shape);
}

/**
 * @param {Reader} errors
 * @param {string} name
 * @param {unknown[]} input
 */
function readNested(errors, name, input) {
  const { data, shape, dtype, plain, booleans, rows } = flatten(errors, name, input);
  const operand = new Operand(name, data, shape, dtype);
  operand.plain = plain;
  if (!plain) operand.originals = rows;
  operand.booleans = booleans;
  return operand;
}

/**
 * @param {Reader} errors
 * @param {string} name
 * @param {Record<string, any>} input with `data`, and `shape` or `dims`
 */
function readDescribed(errors, name, input) {
  const given = input.data;
  const shape = readShape(
    errors,
    input.dims && !input.shape ? `${name}.dims` : `${name}.shape`,
    input.shape ?? input.dims,
  );
  const stated = input.dtype ?? input.type;
  const named =
    stated === undefined || STORAGE_NAMES.has(stated)
      ? undefined
      : dtypeNamed(errors, `${name}.dtype`, stated);
  const stored = dtypeOfArray(given);
  let data;
  let dtype = named ?? stored ?? float64;
  let flat;
  if (stored) {
    if (
      dtype !== stored &&
      (dtype.Array !== stored.Array || dtype.parts + Number(dtype.read !== dtype) === 1)
    ) {
      throw errors.typeError(
        `${name}.data is a ${given[Symbol.toStringTag]}, but ${dtype.name} is stored in a ${dtype.Array.name}`,
      );
    }
    data = storageOf(errors, name, given, stored);
  } else if (Array.isArray(given)) {
    flat = readNested(errors, `${name}.data`, given);
    dtype = named ?? flat.dtype;
    data = convert(errors, flat, dtype);
  } else {
    throw errors.typeError(`${name}.data is ${shown(given)}, but must be a typed array or an array`);
  }
  const stride = input.stride ?? input.strides;
  if (Array.isArray(stride) || dtypeOfArray(stride)) {
    data = densify(errors, name, data, dtype, {
      shape,
      stride: Array.from(stride),
      offset: input.offset ?? 0,
    });
  } else if (data.length !== sizeOf(shape) * dtype.parts) {
    throw errors.rangeError(
      `${name}.data has ${data.length} numbers, but shape [${shape}] of ${dtype.name} needs ${sizeOf(shape) * dtype.parts}`,
    );
  }
  const operand = new Operand(name, data, shape, dtype);
  if (stored && data !== given) operand.originals = [given];
  operand.plain = flat !== undefined && flat.plain && !named;
  operand.booleans = flat?.booleans || (stated === 'bool' && dtype === uint8);
  return operand;
}

/**
 * @param {Reader} errors
 * @param {string} name
 * @param {unknown} input
 */
export function readInput(errors, name, input) {
  const dtype = dtypeOfArray(input);
  if (dtype) {
    const data = storageOf(errors, name, /** @type {TypedArray} */ (input), dtype);
    return new Operand(name, data, [data.length], dtype);
  }
  if (Array.isArray(input)) return readNested(errors, name, input);
  if (input instanceof Resident)
    return operandAt(name, /** @type {Placed} */ (stateOf(input, `${errors.verb}: ${name}`)));
  if (typeof input === 'object' && input !== null && 'data' in input)
    return readDescribed(errors, name, input);
  if (typeof input === 'number' || typeof input === 'bigint')
    return readDescribed(errors, name, { data: [input], shape: [] });
  throw errors.typeError(
    `${name} is ${shown(input)}, but must be a typed array, a nested array, { data, shape } or a Resident`,
  );
}

/**
 * Reads an input of a call, and keeps it alive.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 */
export function readOperand(call, name, input) {
  const operand = readInput(call, name, input);
  if (operand.data) call.inputs.operands.push(operand);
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
