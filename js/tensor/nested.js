// Flattening what is not one dense typed array: nested arrays and strided views.
import { elementName } from '../runtime/faults.js';
import { shown } from '../verbs/options.js';
import { dtypeOfArray, float16, float32, float64, fromFloat16, int32, sizeOf } from './dtypes.js';

/**
 * @import { Errors } from '../verbs/options.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 */

/** @typedef {Uint8Array | Uint16Array | Int32Array | Float64Array} Words */

/** @type {Record<number, Uint8ArrayConstructor | Uint16ArrayConstructor>} */
const WORDS_BY_SIZE = { 1: Uint8Array, 2: Uint16Array };
const MAX_RANK = 32;
/** Up to this width, the cost of a row is in reaching it, so rows are checked as they are copied. */
const SHORT_ROW = 12;
/** The engine slows a loop tenfold once it has met more than four kinds of array. */
const SHORT_ROW_DTYPES = [float64, float32, int32];
const BAND = 32;

/**
 * @param {Errors} errors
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
 * @param {Errors} errors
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
   * @param {Errors} errors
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
 * @param {any[]} rows
 * @param {number[]} shape
 */
function flattenShortRows(rows, shape) {
  const width = shape[1];
  const typed = dtypeOfArray(rows[0]);
  const dtype = typed ?? float64;
  if (shape.length !== 2 || width === 0 || width > SHORT_ROW || !SHORT_ROW_DTYPES.includes(dtype))
    return undefined;
  const data = /** @type {Float64Array} */ (new dtype.Array(rows.length * width));
  const alike = typed
    ? copyShortRows(rows, width, data)
    : copyPlainRows(rows, 0, width, data) === rows.length;
  return alike ? { data, shape, dtype, plain: !typed, booleans: false, rows } : undefined;
}

/**
 * Joins rows that are all typed arrays of one dtype; else gives undefined.
 * @param {Errors} errors
 * @param {string} name
 * @param {TypedArray[]} rows
 * @param {Dtype} dtype that of the first
 */
function joinTypedRows(errors, name, rows, dtype) {
  const { length: width, constructor } = rows[0];
  const data = /** @type {Float64Array} */ (new dtype.Array(rows.length * width));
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
 * @param {Errors} errors
 * @param {string} name
 * @param {unknown[]} input
 */
export function flatten(errors, name, input) {
  const shape = [];
  for (let list = /** @type {unknown} */ (input); isList(list); list = list[0]) {
    if (shape.push(list.length) > MAX_RANK)
      throw errors.rangeError(`${name} is nested more than ${MAX_RANK} deep`);
  }
  const short = flattenShortRows(input, shape);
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
  const data = new Float64Array(rows.length * width);
  let plain = true;
  for (let i = 0; (i = copyPlainRows(rows, i, width, data)) < rows.length; i++) {
    plain &&= Array.isArray(rows[i]);
    flattener.convert(rows[i], data, i * width);
  }
  return { data, shape, dtype: float64, plain, booleans: flattener.booleans, rows };
}

/**
 * The elements of a strided view, in row-major order. It is `data` itself, in part, if they already are.
 * @param {Errors} errors
 * @param {string} name
 * @param {TypedArray} data
 * @param {Dtype} dtype
 * @param {{ shape: number[], stride: number[], offset: number }} view
 */
export function densify(errors, name, data, dtype, { shape, stride, offset }) {
  const { parts } = dtype;
  const size = sizeOf(shape);
  if (stride.length !== shape.length || ![offset, ...stride].every(Number.isInteger)) {
    throw errors.rangeError(
      `${name} has stride [${stride}] and offset ${offset}, but needs whole numbers, a stride for each of ${shape.length} axes`,
    );
  }
  if (size === 0) return data.subarray(0, 0);
  const reaches = stride.map((step, axis) => step * (shape[axis] - 1));
  const lowest = reaches.reduce((sum, reach) => sum + Math.min(reach, 0), offset);
  const highest = reaches.reduce((sum, reach) => sum + Math.max(reach, 0), offset);
  if (lowest < 0 || (highest + 1) * parts > data.length) {
    throw errors.rangeError(
      `${name} views elements ${lowest} to ${highest}, but its data has ${data.length / parts}`,
    );
  }
  if (shape.every((length, axis) => length === 1 || stride[axis] === sizeOf(shape, axis + 1))) {
    return data.subarray(offset * parts, (offset + size) * parts);
  }
  const dense = new dtype.Array(size * parts);
  // The engine slows a loop tenfold once it has met more than four kinds of array, so all go as those.
  const View = dtype.Array === Float64Array ? Float64Array : (WORDS_BY_SIZE[dtype.bytes] ?? Int32Array);
  const wordsOf = (/** @type {TypedArray} */ array) =>
    new View(
      /** @type {ArrayBuffer} */ (array.buffer),
      array.byteOffset,
      array.byteLength / View.BYTES_PER_ELEMENT,
    );
  const words = (parts * dtype.bytes) / View.BYTES_PER_ELEMENT;
  const steps = stride.map((step) => step * words);
  copyStrided(wordsOf(data), offset * words, wordsOf(dense), 0, [1, ...shape], [0, ...steps], words);
  return dense;
}

/**
 * @param {Words} from
 * @param {number} read
 * @param {Words} to
 * @param {number} write
 * @param {number[]} shape of two axes or more
 * @param {number[]} stride in words
 * @param {number} words of an element
 */
function copyStrided(from, read, to, write, shape, stride, words) {
  if (shape.length > 2) {
    const [inner, innerStride] = [shape.slice(1), stride.slice(1)];
    for (let i = 0; i < shape[0]; i++) {
      copyStrided(
        from,
        read + i * stride[0],
        to,
        write + i * sizeOf(inner) * words,
        inner,
        innerStride,
        words,
      );
    }
    return;
  }
  const [rows, columns] = shape;
  const [down, across] = stride;
  const pitch = columns * words;
  for (let word = 0; word < words; word++) {
    // A few columns are copied downwards, and more a band at a time, so that both sides stay in the cache.
    if (columns < BAND / 2)
      copyBands(from, read + word, down, across, to, write + word, pitch, words, rows, columns, 16 * BAND);
    else copyBands(from, read + word, across, down, to, write + word, words, pitch, columns, rows, BAND);
  }
}

/**
 * Copies `lines` lines of `length` words, `band` of each at a time. A step leads along a line, and a leap to the next.
 * @type {(from: Words, read: number, readStep: number, readLeap: number, to: Words, write: number,
 *   writeStep: number, writeLeap: number, length: number, lines: number, band: number) => void}
 */
function copyBands(from, read, readStep, readLeap, to, write, writeStep, writeLeap, length, lines, band) {
  for (let first = 0; first < length; first += band) {
    const count = Math.min(band, length - first);
    for (let line = 0; line < lines; line++) {
      let source = read + first * readStep + line * readLeap;
      let target = write + first * writeStep + line * writeLeap;
      for (const end = target + count * writeStep; target < end; source += readStep, target += writeStep)
        to[target] = from[source];
    }
  }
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
