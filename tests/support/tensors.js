import { filled } from './random.js';

/** The array that stores each dtype. */
export const STORAGE = {
  float32: Float32Array,
  float64: Float64Array,
  complex64: Float32Array,
  complex128: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
};

export const DTYPES = Object.keys(STORAGE);
export const FLOATS = ['float32', 'float64'];

export const sizeOf = (shape) => shape.reduce((size, length) => size * length, 1);
export const partsOf = (dtype) => (dtype.startsWith('complex') ? 2 : 1);
export const readAs = (dtype) =>
  ({ float16: 'float32', int64: 'float64', uint64: 'float64' })[dtype] ?? dtype;
export const realOf = (dtype) => (/^(float16|float32|complex64)$/.test(dtype) ? 'float32' : 'float64');

/** The lowest and highest value of an integer dtype; undefined for any other. */
export function rangeOf(dtype) {
  const [, unsigned, bits] = /^(u?)int(\d+)$/.exec(dtype) ?? [];
  if (!bits) return undefined;
  if (bits === '64') return [unsigned ? 0 : -(2 ** 53), 2 ** 53];
  return unsigned ? [0, 2 ** bits - 1] : [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1];
}

/** A tensor whose i-th stored number is `value(i)`; for float16 that is a bit pattern. */
export function tensorOf(dtype, shape, value) {
  const stored = dtype.endsWith('int64') ? (i) => BigInt(value(i)) : value;
  return { data: filled(STORAGE[dtype], sizeOf(shape) * partsOf(dtype), stored), shape, dtype };
}

function halfToNumber(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

/** The numbers that a tensor stands for. */
export function numbersOf({ data, dtype }) {
  const read = dtype === 'float16' ? halfToNumber : dtype.endsWith('int64') ? Number : undefined;
  return read ? filled(Float64Array, data.length, (i) => read(data[i])) : data;
}

export const bytesOf = (data) => Buffer.from(data.buffer, data.byteOffset, data.byteLength);
