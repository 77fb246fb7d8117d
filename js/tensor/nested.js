// Flattening nested arrays.
import { elementName, shown } from '../checks/errors.js';
import { dtypeOfArray, float16, float32, float64, fromFloat16, int32, uint8 } from './dtypes.js';

/**
 * @import { Reader } from './reader.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 */

const MAX_RANK = 32;
/** Up to this width, the cost of a row is in reaching it, so rows are checked as they are copied. */
const SHORT_ROW = 12;
/** The engine slows a loop tenfold once it has met more than four kinds of array. */
const SHORT_ROW_DTYPES = [float64, float32, int32, uint8];

/**
 * @param {Reader} errors
 * @param {string} name
 * @param {ArrayBufferLike} buffer
 */
export function checkAttached(errors, name, buffer) {
  try {
    new Uint8Array(buffer, 0, 0);
  } catch {
    throw errors.typeError(`${name} has a detached buffer; it was transferred, or its memory has grown`);
  }
}

/**
 * Checks a typed array, and gives Float16Array's bits as a Uint16Array.
 * @param {Reader} errors
 * @param {string} name
 * @param {TypedArray} array
 * @param {Dtype} dtype
 * @returns {TypedArray}
 */
export function storageOf(errors, name, array, dtype) {
  if (array.length === 0) checkAttached(errors, name, array.buffer);
  return dtype === float16 ? new Uint16Array(array.buffer, array.byteOffset, array.length) : array;
}

/**
 * @param {unknown} value
 * @returns {value is ArrayLike<unknown>}
 */
function isList(value) {
  return Array.isArray(value) || dtypeOfArray(value) !== undefined;
}

class Flattener {
  /** Whether any value is a boolean. */
  booleans = false;

  /**
   * @param {Reader} errors
   * @param {string} name
   * @param {number[]} shape
   */
  constructor(errors, name, shape) {
    this.errors = errors;
    this.name = name;
    this.shape = shape;
  }

  /**
   * Checks that each is a list of the length that an axis has.
   * @param {unknown[]} lists all those at that depth
   * @param {number} axis
   */
  check(lists, axis) {
    const length = this.shape[axis];
    for (let i = 0; i < lists.length; i++) {
      const list = /** @type {TypedArray} */ (lists[i]);
      if ((Array.isArray(list) || ArrayBuffer.isView(list)) && list.length === length) continue;
      const name = elementName(this.name, this.shape.slice(0, axis), i);
      if (!isList(list) && typeof list !== 'number') this.numberOf(list, name);
      if (ArrayBuffer.isView(list)) checkAttached(this.errors, name, list.buffer);
      const found = isList(list) ? `has length ${list.length}` : `is ${shown(list)}`;
      throw this.errors.rangeError(`${name} ${found}, but the first row has length ${length}`);
    }
    return /** @type {ArrayLike<unknown>[]} */ (lists);
  }

  /**
   * A value that is not a JS number, as one.
   * @param {unknown} value
   * @param {string | number} where its name, or its position
   */
  numberOf(value, where) {
    if (value === null || value === undefined) return NaN;
    if (typeof value === 'boolean') {
      this.booleans = true;
      return Number(value);
    }
    if (typeof value === 'bigint' && value <= 2n ** 53n && value >= -(2n ** 53n)) return Number(value);
    const name = typeof where === 'string' ? where : elementName(this.name, this.shape, where);
    if (typeof value === 'bigint')
      throw this.errors.rangeError(`${name} is ${value}, but a bigint must lie within ±2^53`);
    if (isList(value))
      throw this.errors.rangeError(`${name} is a row, but the first value at its depth is a number`);
    throw this.errors.typeError(`${name} is ${shown(value)}, but must be a number`);
  }

  /**
   * Converts a row's values one by one.
   * @param {ArrayLike<unknown>} row
   * @param {Float64Array} data
   * @param {number} first
   */
  convert(row, data, first) {
    for (let i = 0; i < row.length; i++) {
      const value = row[i];
      data[first + i] = typeof value === 'number' ? value : this.numberOf(value, first + i);
    }
  }
}

/**
 * Copies rows from `first` on while they are plain arrays of numbers, and gives the next row.
 * The loop stands alone so that the engine keeps it on unboxed numbers.
 * @param {ArrayLike<unknown>[]} rows
 * @param {number} first
 * @param {number} width
 * @param {Float64Array} data
 */
function copyPlainRows(rows, first, width, data) {
  for (let i = first, at = first * width; i < rows.length; i++) {
    const row = rows[i];
    if (!Array.isArray(row) || row.length !== width) return i;
    for (let j = 0; j < width; j++) {
      const value = row[j];
      if (typeof value !== 'number') return i;
      data[at++] = value;
    }
  }
  return rows.length;
}

/**
 * Copies short typed rows while they are like the first, and says whether all were.
 * @param {Float64Array[]} rows
 * @param {number} width
 * @param {Float64Array} data
 */
function copyShortRows(rows, width, data) {
  const { constructor } = rows[0];
  for (let i = 0, at = 0; i < rows.length; i++) {
    const row = rows[i];
    if (row?.constructor !== constructor || row.length !== width) return false;
    for (let j = 0; j < width; j++) data[at++] = row[j];
  }
  return true;
}

/**
 * A matrix of short rows, in one pass; undefined unless they are all alike and hold only numbers.
 * @param {Reader} errors
 * @param {any[]} rows
 * @param {number[]} shape
 */
function flattenShortRows(errors, rows, shape) {
  const width = shape[1];
  const typed = dtypeOfArray(rows[0]);
  const dtype = typed ?? float64;
  if (shape.length !== 2 || width === 0 || width > SHORT_ROW || !SHORT_ROW_DTYPES.includes(dtype))
    return undefined;
  const data = /** @type {Float64Array} */ (errors.array(dtype, rows.length * width));
  const alike = typed
    ? copyShortRows(rows, width, data)
    : copyPlainRows(rows, 0, width, data) === rows.length;
  return alike ? { data, shape, dtype, plain: !typed, booleans: false, rows } : undefined;
}

/**
 * Joins rows that are all typed arrays of one dtype; else gives undefined.
 * @param {Reader} errors
 * @param {string} name
 * @param {TypedArray[]} rows
 * @param {Dtype} dtype that of the first
 */
function joinTypedRows(errors, name, rows, dtype) {
  const { length: width, constructor } = rows[0];
  const data = /** @type {Float64Array} */ (errors.array(dtype, rows.length * width));
  const usual = width > 0 && dtype !== float16;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (row.constructor !== constructor && dtypeOfArray(row) !== dtype) return undefined;
    const stored = /** @type {Float64Array} */ (usual ? row : storageOf(errors, name, row, dtype));
    data.set(stored, i * width);
  }
  return data;
}

/**
 * @param {Reader} errors
 * @param {string} name
 * @param {unknown[]} input
 */
export function flatten(errors, name, input) {
  const shape = [];
  for (let list = /** @type {unknown} */ (input); isList(list); list = list[0]) {
    if (shape.push(list.length) > MAX_RANK)
      throw errors.rangeError(`${name} is nested more than ${MAX_RANK} deep`);
  }
  const short = flattenShortRows(errors, input, shape);
  if (short) return short;
  const flattener = new Flattener(errors, name, shape);
  /** @type {ArrayLike<unknown>[]} */
  let rows = [input];
  for (let axis = 1; axis < shape.length; axis++) {
    rows = flattener.check(axis === 1 ? input : rows.flatMap((list) => Array.from(list)), axis);
  }
  const dtype = dtypeOfArray(rows[0]);
  const joined = dtype && joinTypedRows(errors, name, /** @type {TypedArray[]} */ (rows), dtype);
  if (dtype && joined) return { data: joined, shape, dtype, plain: false, booleans: false, rows };
  const width = shape[shape.length - 1];
  const data = /** @type {Float64Array} */ (errors.array(float64, rows.length * width));
  let plain = true;
  for (let i = 0; (i = copyPlainRows(rows, i, width, data)) < rows.length; i++) {
    plain &&= Array.isArray(rows[i]);
    flattener.convert(rows[i], data, i * width);
  }
  return { data, shape, dtype: float64, plain, booleans: flattener.booleans, rows };
}

/**
 * Element `i` of stored data, as a number.
 * @param {TypedArray} data
 * @param {Dtype} dtype
 * @param {number} i
 */
export function numberAt(data, dtype, i) {
  return dtype === float16 && data[Symbol.toStringTag] === 'Uint16Array'
    ? fromFloat16(Number(data[i]))
    : Number(data[i]);
}
