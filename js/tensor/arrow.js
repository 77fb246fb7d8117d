// The columns of apache-arrow and Flechette, described alike. They are known by their fields, so neither is imported.
import { SD_ARROW_BOOLEANS, SD_ARROW_CODES, SD_ARROW_NUMBERS, SD_ARROW_TIMES } from '../wasm/arrow.js';
import { DTYPES, float64 } from './dtypes.js';

/**
 * @import { Errors } from '../checks/errors.js'
 * @import { Dtype } from './dtypes.js'
 */

/** By the format's type ids, from -1. */
const TYPE_NAMES =
  'Dictionary None Null Int Float Binary Utf8 Bool Decimal Date Time Timestamp Interval List Struct Union FixedSizeBinary FixedSizeList Map Duration LargeBinary LargeUtf8 LargeList RunEndEncoded BinaryView Utf8View ListView LargeListView'.split(
    ' ',
  );
const DAYS_PER_SECOND = 1 / 86400;

/** @typedef {{ bytes: Uint8Array, first: number }} Bitmap flag i is bit `first + i` */

/**
 * A run of values with buffers of its own. For a FixedSizeList, these are the values within the lists.
 * @typedef {object} Chunk
 * @property {any} part the library's object
 * @property {number} start how many values come before it
 * @property {number} length
 * @property {Uint8Array} bytes
 * @property {Bitmap | undefined} validity if any value is null
 * @property {Bitmap | undefined} listValidity if any list is
 * @property {Column | undefined} dictionary
 */

/**
 * Whether an input is a Vector or Data of apache-arrow, or a Column of Flechette.
 * @param {any} input
 */
export function isArrow(input) {
  return typeof input?.type?.typeId === 'number';
}

/** @param {{ typeId: number }} type */
function nameOf({ typeId }) {
  return TYPE_NAMES[typeId + 1] ?? `type ${typeId}`;
}

/**
 * How a type of numbers is stored; undefined for any other.
 * @param {any} type
 * @returns {{ encoding: number, dtype: Dtype, unitsPerSecond: number } | undefined}
 */
function formatOf(type) {
  const format = (/** @type {string} */ name, encoding = SD_ARROW_NUMBERS, unitsPerSecond = 0) => ({
    encoding,
    dtype: /** @type {Dtype} */ (DTYPES.get(name)),
    unitsPerSecond,
  });
  const integer = (/** @type {any} */ { isSigned, signed, bitWidth }) =>
    `${(isSigned ?? signed) ? '' : 'u'}int${bitWidth}`;
  switch (nameOf(type)) {
    case 'Int':
      return format(integer(type));
    case 'Float':
      return format(`float${16 << type.precision}`);
    case 'Bool':
      return format('uint8', SD_ARROW_BOOLEANS);
    case 'Date':
      return type.unit
        ? format('int64', SD_ARROW_TIMES, 1000)
        : format('int32', SD_ARROW_TIMES, DAYS_PER_SECOND);
    case 'Timestamp':
      return format('int64', SD_ARROW_TIMES, 1000 ** type.unit);
    case 'Dictionary':
      return format(integer(type.indices), SD_ARROW_CODES);
  }
  return undefined;
}

/**
 * The bytes of one of a chunk's buffers, which must have at least so many.
 * @param {Errors} errors
 * @param {string} name
 * @param {ArrayBufferView | undefined} view
 * @param {number} needed
 */
export function bytesOf(errors, name, view, needed) {
  const length = view?.byteLength ?? 0;
  if (!(length >= needed)) {
    throw errors.rangeError(
      `${name} has a buffer of ${length} bytes where ${needed} are needed; it is damaged, or was transferred`,
    );
  }
  return view && length ? new Uint8Array(view.buffer, view.byteOffset, length) : new Uint8Array(0);
}

/** A column's type, and its chunks with their buffers checked. */
export class Column {
  /** Those that have any values. @type {Chunk[]} */
  chunks = [];
  /** Whether any value is null, in the dictionaries too. */
  hasNulls = false;

  /**
   * @param {Errors} errors
   * @param {string} name
   * @param {any} input
   */
  constructor(errors, name, input) {
    this.name = name;
    /** @type {object} */
    this.origin = input;
    const { type } = input;
    const isList = nameOf(type) === 'FixedSizeList';
    const stored = isList ? type.children[0].type : type;
    this.listSize = isList ? (type.listSize ?? type.stride) : 1;
    this.format = formatOf(stored);
    /** That of the values themselves, through any list and dictionary. */
    this.valueType = stored.dictionary ?? stored;
    this.typeName = nameOf(this.valueType);
    /** @type {number[]} */
    this.shape = isList ? [input.length, this.listSize] : [input.length];
    this.length = input.length * this.listSize;
    // Whoever reads any other type refuses it.
    if (this.dtype || this.typeName.includes('Utf8')) this.#readChunks(errors, input, isList);
    if (stored.dictionary) this.#readDictionaries(errors);
  }

  /**
   * @param {Errors} errors
   * @param {any} input
   * @param {boolean} isList
   */
  #readChunks(errors, input, isList) {
    const { name } = this;
    /** @type {(part: any, length: number) => Bitmap | undefined} */
    const validityOf = (part, length) => {
      if (!(part.nullCount > 0)) return undefined;
      this.hasNulls = true;
      const first = part.offset ?? 0;
      const bytes = Math.ceil((first + length) / 8);
      return { bytes: bytesOf(errors, name, part.nullBitmap ?? part.validity, bytes), first };
    };
    const isBits = this.format?.encoding === SD_ARROW_BOOLEANS;
    let start = 0;
    for (const outer of input.data ?? [input]) {
      const length = outer.length * this.listSize;
      if (length === 0) continue;
      const part = isList ? outer.children[0] : outer;
      // A slice of apache-arrow has its own view of the values, but shares its parent's bitmaps.
      const needed = isBits
        ? Math.ceil(((part.offset ?? 0) + length) / 8)
        : length * (this.format?.dtype.bytes ?? 0);
      this.chunks.push({
        part,
        start,
        length,
        bytes: bytesOf(errors, name, part.values, needed),
        validity: validityOf(part, length),
        listValidity: isList ? validityOf(outer, outer.length) : undefined,
        dictionary: undefined,
      });
      start += length;
    }
    if (start !== this.length) {
      throw errors.rangeError(`${name} has length ${input.length}, but its chunks do not add up to that`);
    }
  }

  /**
   * Chunks share one Column where their dictionaries are the same, or where a later one only adds entries.
   * @param {Errors} errors
   */
  #readDictionaries(errors) {
    /** By their first part. @type {Map<unknown, { parts: unknown[], column: Column }>} */
    const known = new Map();
    for (const chunk of [...this.chunks].reverse()) {
      const dictionary = chunk.part.dictionary ?? { type: this.valueType, length: 0, data: [] };
      /** @type {unknown[]} */
      const parts = dictionary.data;
      let entry = known.get(parts[0]);
      if (!entry || parts.some((part, i) => part !== entry?.parts[i])) {
        entry = { parts, column: new Column(errors, `${this.name}.dictionary`, dictionary) };
        known.set(parts[0], entry);
      }
      chunk.dictionary = entry.column;
      this.hasNulls ||= entry.column.hasNulls;
    }
  }

  /** The dtype that its values are read as; undefined unless they are numbers. */
  get dtype() {
    const format = formatOf(this.valueType);
    if (!format || format.encoding === SD_ARROW_CODES) return undefined;
    if (format.encoding === SD_ARROW_TIMES) return float64;
    const { dtype } = format;
    if (!this.hasNulls) return dtype;
    return dtype.range ? float64 : dtype.read;
  }

  /**
   * The number of the chunk that holds a value.
   * @param {number} position
   */
  chunkAt(position) {
    let low = 0;
    for (let high = this.chunks.length; low + 1 < high;) {
      const middle = (low + high) >> 1;
      if (this.chunks[middle].start <= position) low = middle;
      else high = middle;
    }
    return low;
  }
}
