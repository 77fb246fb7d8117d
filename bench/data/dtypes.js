// How each dtype is stored, and what a plain loop must do before it can read it.
import { specialise } from '../plain/specialise.js';

/** @type {Record<string, any>} */
export const STORAGE = {
  float32: Float32Array,
  float64: Float64Array,
  float16: Uint16Array,
  complex64: Float32Array,
  complex128: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

export const isComplex = (/** @type {string} */ dtype) => dtype.startsWith('complex');
export const isInteger = (/** @type {string} */ dtype) => dtype.includes('int');
export const isBigInt = (/** @type {string} */ dtype) => dtype.endsWith('int64');

const HALF_TO_FLOAT = Float32Array.from({ length: 2 ** 16 }, (_, bits) => {
  const exponent = (bits >> 10) & 31;
  const size = exponent ? (1024 + (bits & 1023)) * 2 ** (exponent - 25) : (bits & 1023) * 2 ** -24;
  return bits >> 15 ? -size : size;
});

const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);

/** @param {number} value is rounded; what would be subnormal becomes 0 */
function toHalf(value) {
  float[0] = value;
  floatBits[0] += 1 << 12;
  const exponent = ((floatBits[0] >> 23) & 255) - 112;
  return exponent > 0 ? ((floatBits[0] >>> 31) << 15) | (exponent << 10) | ((floatBits[0] >> 13) & 1023) : 0;
}

/**
 * @param {string} dtype
 * @param {number} integerScale what 1 becomes in an integer dtype
 * @returns {(value: number) => number | bigint} what to store for a value
 */
export function encoder(dtype, integerScale) {
  if (dtype === 'float16') return toHalf;
  if (!isInteger(dtype)) return (value) => value;
  const unsigned = dtype.startsWith('u');
  const whole = (/** @type {number} */ value) =>
    Math.ceil(integerScale * (unsigned ? Math.abs(value) : value));
  return isBigInt(dtype) ? (value) => BigInt(whole(value)) : whole;
}

/** @param {Uint16Array} data */
function widenHalves(data) {
  const out = new Float32Array(data.length);
  for (let i = 0; i < data.length; i++) out[i] = HALF_TO_FLOAT[data[i]];
  return out;
}

/** @param {BigInt64Array | BigUint64Array} data */
function narrowBigInts(data) {
  const out = new Float64Array(data.length);
  for (let i = 0; i < data.length; i++) out[i] = Number(data[i]);
  return out;
}

/**
 * @param {string} dtype
 * @returns {(data: any) => any} gives a typed array of numbers
 */
export function readable(dtype) {
  if (dtype === 'float16') return widenHalves;
  return isBigInt(dtype) ? specialise(narrowBigInts) : (data) => data;
}
