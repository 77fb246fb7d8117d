// The dtypes, and how each is stored and read.
import { shown } from '../checks/errors.js';
import {
  SD_FLOAT16,
  SD_FLOAT32,
  SD_FLOAT64,
  SD_INT8,
  SD_INT16,
  SD_INT32,
  SD_INT64,
  SD_UINT8,
  SD_UINT16,
  SD_UINT32,
  SD_UINT64,
} from '../wasm/core.js';

/** @import { Errors } from '../checks/errors.js' */

/**
 * @typedef {Float32Array | Float64Array | Int8Array | Int16Array | Int32Array | Uint8Array
 *   | Uint16Array | Uint32Array | BigInt64Array | BigUint64Array} TypedArray
 */

/**
 * @typedef {object} Dtype
 * @property {string} name
 * @property {number} code its sd_dtype; a complex dtype has that of its parts
 * @property {{ new (source: number | ArrayBufferLike): TypedArray, name: string }} Array
 * @property {number} bytes of one number
 * @property {number} parts numbers in one element: 2 if complex
 * @property {[number, number] | undefined} range of an integer dtype
 * @property {Dtype} read what its values are read as
 */

/**
 * @param {string} name
 * @param {number} code
 * @param {Dtype['Array'] & { BYTES_PER_ELEMENT: number }} Array
 * @param {Partial<Dtype>} [traits]
 * @returns {Dtype}
 */
function define(name, code, Array, traits) {
  const dtype = /** @type {Dtype} */ ({});
  const usual = { bytes: Array.BYTES_PER_ELEMENT, parts: 1, range: undefined, read: dtype };
  return Object.assign(dtype, { name, code, Array }, usual, traits);
}

export const float32 = define('float32', SD_FLOAT32, Float32Array);
export const float64 = define('float64', SD_FLOAT64, Float64Array);
export const int32 = define('int32', SD_INT32, Int32Array, { range: [-(2 ** 31), 2 ** 31 - 1] });
export const int8 = define('int8', SD_INT8, Int8Array, { range: [-128, 127] });
export const uint8 = define('uint8', SD_UINT8, Uint8Array, { range: [0, 255] });
export const uint32 = define('uint32', SD_UINT32, Uint32Array, { range: [0, 2 ** 32 - 1] });
export const int64 = define('int64', SD_INT64, BigInt64Array, {
  range: [-(2 ** 53), 2 ** 53],
  read: float64,
});
export const uint16 = define('uint16', SD_UINT16, Uint16Array, { range: [0, 65535] });
export const float16 = define('float16', SD_FLOAT16, Uint16Array, { read: float32 });
export const complex64 = define('complex64', SD_FLOAT32, Float32Array, { parts: 2 });
export const complex128 = define('complex128', SD_FLOAT64, Float64Array, { parts: 2 });

const ALL = [
  float32,
  float64,
  int32,
  int8,
  define('int16', SD_INT16, Int16Array, { range: [-32768, 32767] }),
  uint8,
  uint16,
  uint32,
  int64,
  define('uint64', SD_UINT64, BigUint64Array, { range: [0, 2 ** 53], read: float64 }),
  float16,
  complex64,
  complex128,
];

export const DTYPES = new Map(ALL.map((dtype) => [dtype.name, dtype]));

const BY_TAG = new Map([
  ...ALL.slice(0, ALL.indexOf(float16)).map((dtype) => /** @type {const} */ ([dtype.Array.name, dtype])),
  ['Uint8ClampedArray', uint8],
  ['Float16Array', float16],
]);

/**
 * The dtype of a typed array from any realm, or undefined for anything else.
 * @param {unknown} value
 */
export function dtypeOfArray(value) {
  return ArrayBuffer.isView(value)
    ? BY_TAG.get(/** @type {TypedArray} */ (value)[Symbol.toStringTag])
    : undefined;
}

/**
 * @param {Errors} errors
 * @param {string} subject
 * @param {unknown} name
 */
export function dtypeNamed(errors, subject, name) {
  const dtype = DTYPES.get(/** @type {string} */ (name));
  if (dtype) return dtype;
  throw errors.typeError(`${subject} is ${shown(name)}, but must be one of ${[...DTYPES.keys()].join(', ')}`);
}

/**
 * The float type that arithmetic on a dtype's values is done in.
 * @param {Dtype} dtype
 */
export function realOf(dtype) {
  return dtype.read.code === float32.code ? float32 : float64;
}

/** @param {number} bits */
export function fromFloat16(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const special = fraction ? NaN : Infinity;
  const size =
    exponent === 31 ? special : (fraction + (exponent ? 1024 : 0)) * 2 ** (Math.max(exponent, 1) - 25);
  return bits & 0x8000 ? -size : size;
}

/**
 * Element `i` of stored data, as a number.
 * @param {TypedArray} data
 * @param {Dtype} dtype
 * @param {number} i
 */
export function numberAt(data, dtype, i) {
  return dtype === float16 ? fromFloat16(Number(data[i])) : Number(data[i]);
}

/** @param {number} value */
export function toFloat16(value) {
  if (Number.isNaN(value)) return 0x7e00;
  const size = Math.min(Math.abs(value), 65536);
  const exponent = Math.max(31 - Math.clz32(size * 2 ** 14), 0);
  // Adding 2^52 rounds to the nearest whole number, and a tie to the even one.
  const units = size * 2 ** (24 - exponent) + 2 ** 52 - 2 ** 52;
  return (value < 0 || Object.is(value, -0) ? 0x8000 : 0) | (exponent * 1024 + units);
}

/** @param {readonly number[]} shape */
export function sizeOf(shape, from = 0, to = shape.length) {
  let size = 1;
  for (let axis = from; axis < to; axis++) size *= shape[axis];
  // Infinity times 0
  return size || 0;
}
