// Flattening nested arrays.
import { BIG_INTEGER_RULE, elementName, shown } from '../checks/errors.js';
import { store } from './convert.js';
import { dtypeOfArray, float16, float32, float64, int32, sizeOf, uint8 } from './dtypes.js';
import { checkExpansion, roomToFlatten } from './reader.js';
import { checkAttached, isDate, isList, storageOf } from './values.js';

/**
 * @import { Reader } from './reader.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 */

const MAX_RANK = 32;
/** Up to this width, the cost of a row is in reaching it, and a loop copies it faster than `set`. */
const SHORT_ROW = 12;
/** The engine slows a loop tenfold once it has met more than four kinds of array. */
const SHORT_ROW_DTYPES = [float64, float32, int32, uint8];

/** A bigint that is stored and read back in halves becomes a number far sooner than through `Number`. */
const BIGINT = new BigInt64Array(1);
const HALVES = new Int32Array(BIGINT.buffer);

// Each of the loops below stands alone, so that the engine specialises it to one kind of array.

/**
 * Copies rows from `first` on while they are plain arrays of numbers, and gives the next row.
 * @param {ArrayLike<unknown>[]} rows
 * @param {number} first
 * @param {number} width
 * @param {Float64Array} data
 * @param {number} start where row 0 goes
 */
function copyPlainRows(rows, first, width, data, start) {
  for (let i = first, at = start + first * width; i < rows.length; i++) {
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
 * Copies short typed rows while they are of one class, and gives the next row.
 * @param {Float64Array[]} rows
 * @param {unknown} Type
 * @param {number} width
 * @param {Float64Array} data
 * @param {number} start
 */
function copyShortRows(rows, Type, width, data, start) {
  for (let i = 0, at = start; i < rows.length; i++) {
    const row = rows[i];
    if (row?.constructor !== Type || row.length !== width) return i;
    for (let j = 0; j < width; j++) data[at++] = row[j];
  }
  return rows.length;
}

/**
 * Copies values from `first` on while they are numbers, missing, or bigints that float64 holds,
 * and gives the next one.
 * @param {ArrayLike<unknown>} row
 * @param {number} first
 * @param {Float64Array} data
 * @param {number} start where value 0 goes
 * @param {boolean} booleans whether to copy those too
 */
function copyValues(row, first, data, start, booleans) {
  for (let i = first; i < row.length; i++) {
    const value = row[i];
    if (typeof value === 'bigint') {
      BIGINT[0] = value;
      const number = HALVES[1] * 2 ** 32 + (HALVES[0] >>> 0);
      if (BIGINT[0] !== value || Math.abs(number) >= 2 ** 53) return i;
      data[start + i] = number;
    } else if (typeof value === 'number') {
      data[start + i] = value;
    } else if (value === null || value === undefined) {
      data[start + i] = NaN;
    } else if (booleans && typeof value === 'boolean') {
      data[start + i] = Number(value);
    } else {
      return i;
    }
  }
  return row.length;
}

/** One nested input. Its shape is that of its first rows, which the others are checked against. */
class Flattener {
  /** Whether every row is a plain array, and whether any value is a boolean. */
  plain = true;
  booleans = false;
  /** @type {number[]} */
  shape = [];

  /**
   * @param {Reader} reader
   * @param {string} name
   * @param {unknown[]} input
   * @param {Dtype | undefined} wanted
   */
  constructor(reader, name, input, wanted) {
    this.reader = reader;
    this.name = name;
    this.input = input;
    this.wanted = wanted;
    /** @type {ArrayLike<unknown>} */
    this.firstRow = input;
    for (let list = /** @type {unknown} */ (input); isList(list); list = list[0]) {
      this.firstRow = list;
      if (this.shape.push(list.length) > MAX_RANK)
        throw reader.rangeError(`${name} is nested more than ${MAX_RANK} deep`);
    }
    this.width = this.firstRow.length;
  }

  /**
   * Checks that a list has the length of its axis.
   * @param {any} list
   * @param {number} axis
   * @param {number} index among all the lists at that depth
   */
  check(list, axis, index) {
    const length = this.shape[axis];
    if ((Array.isArray(list) || ArrayBuffer.isView(list)) && /** @type {any} */ (list).length === length)
      return;
    const name = elementName(this.name, this.shape.slice(0, axis), index);
    if (typeof list === 'string' || (typeof list === 'object' && list && !isList(list) && !isDate(list))) {
      throw this.reader.typeError(`${name} is ${shown(list)}, but must be an array or a typed array`);
    }
    if (ArrayBuffer.isView(list)) checkAttached(this.reader, name, list.buffer);
    const found = isList(list) ? `has length ${list.length}` : `is ${shown(list)}`;
    throw this.reader.rangeError(`${name} ${found}, but the first row has length ${length}`);
  }

  /**
   * Visits each list of innermost rows, for as long as `visit` gives true.
   * @param {(rows: any[], firstRow: number) => boolean} visit
   * @param {any[]} list
   * @returns {boolean}
   */
  everyMatrix(visit, list = this.input, axis = 0, index = 0) {
    if (this.shape.length === 1) return visit([list], 0);
    const first = index * this.shape[axis];
    if (axis === this.shape.length - 2) return visit(list, first);
    for (let i = 0; i < list.length; i++) {
      this.check(list[i], axis + 1, first + i);
      if (!this.everyMatrix(visit, list[i], axis + 1, first + i)) return false;
    }
    return true;
  }

  /**
   * Joins rows that are all typed arrays of one dtype; else gives undefined.
   * @param {Dtype} dtype
   */
  joinTypedRows(dtype) {
    const { reader, name, shape, width } = this;
    const data = /** @type {Float64Array} */ (roomToFlatten(reader, name, dtype, sizeOf(shape)));
    const Type = this.firstRow.constructor;
    const usual = width > 0 && dtype !== float16;
    const short = usual && width <= SHORT_ROW && SHORT_ROW_DTYPES.includes(dtype);
    const alike = this.everyMatrix((rows, first) => {
      for (let i = short ? copyShortRows(rows, Type, width, data, first * width) : 0; i < rows.length; i++) {
        const row = rows[i];
        if (row?.length !== width) this.check(row, shape.length - 1, first + i);
        if (row.constructor !== Type && dtypeOfArray(row) !== dtype) return false;
        data.set(usual ? row : storageOf(reader, name, row, dtype), (first + i) * width);
      }
      return true;
    });
    return alike ? data : undefined;
  }

  /**
   * Reads the values one by one.
   * @param {Dtype} dtype float64, or the wanted 64-bit integers
   */
  convertRows(dtype) {
    const { reader, name, shape, width } = this;
    checkExpansion(reader, name, shape, sizeOf(shape));
    const data = /** @type {Float64Array} */ (roomToFlatten(reader, name, dtype, sizeOf(shape)));
    const floats = dtype === float64;
    const numbers = floats && typeof this.firstRow[0] === 'number';
    this.everyMatrix((rows, first) => {
      for (let i = 0; i < rows.length; i++) {
        if (numbers && (i = copyPlainRows(rows, i, width, data, first * width)) === rows.length) break;
        const row = rows[i];
        this.check(row, shape.length - 1, first + i);
        this.plain &&= Array.isArray(row);
        const start = (first + i) * width;
        for (let j = 0; j < width; j++) {
          if (floats && (j = copyValues(row, j, data, start, this.booleans)) >= width) break;
          this.convertValue(row[j], data, dtype, start + j);
        }
      }
      return true;
    });
    return data;
  }

  /**
   * @param {unknown} given
   * @param {TypedArray} data
   * @param {Dtype} dtype
   * @param {number} position
   */
  convertValue(given, data, dtype, position) {
    let value = given ?? NaN;
    this.booleans ||= typeof value === 'boolean';
    if (typeof value === 'boolean') value = Number(value);
    else if (isDate(value)) value = value.getTime();
    const isNumber = typeof value === 'number';
    // A bigint is rounded only where the user has named a dtype.
    const isAllowed =
      typeof value === 'bigint' && (this.wanted || value === 2n ** 53n || value === -(2n ** 53n));
    if ((isNumber || isAllowed) && store(data, dtype, position, /** @type {number} */ (value))) return;
    const { reader } = this;
    const name = elementName(this.name, this.shape, position);
    if (isNumber || isAllowed)
      throw reader.rangeError(`${name} is ${value}, which ${dtype.name} cannot hold`);
    if (typeof value === 'bigint') throw reader.rangeError(`${name} is ${value}, but ${BIG_INTEGER_RULE}`);
    if (isList(value))
      throw reader.rangeError(`${name} is a row, but the first value at its depth is a number`);
    throw reader.typeError(`${name} is ${shown(value)}, but must be a number`);
  }
}

/**
 * A dense copy of nested arrays: in their own dtype if all rows are typed alike, or else in float64.
 * @param {Reader} reader
 * @param {string} name
 * @param {unknown[]} input
 * @param {Dtype} [wanted] the dtype that the user has asked for. 64-bit integers are read as that, exactly
 */
export function flatten(reader, name, input, wanted) {
  const flattener = new Flattener(reader, name, input, wanted);
  const { shape } = flattener;
  checkExpansion(reader, name, shape, sizeOf(shape, 0, shape.length - 1));
  const typed = dtypeOfArray(flattener.firstRow);
  const joined = typed && flattener.joinTypedRows(typed);
  if (joined) return { data: joined, shape, dtype: typed, plain: false, booleans: false, originals: input };
  const dtype = wanted?.range && wanted.read === float64 ? wanted : float64;
  const data = flattener.convertRows(dtype);
  const { plain, booleans } = flattener;
  return { data, shape, dtype, plain, booleans, originals: plain ? undefined : input };
}
