// Bringing an Arrow column into wasm memory as dense numbers, a block at a time.
import { BIG_INTEGER_RULE, elementName } from '../checks/errors.js';
import { buffer } from '../engine/engine.js';
import { COPY_SLACK, copyNear } from '../engine/streams.js';
import { copyIn, copyOut } from '../runtime/transfer.js';
import { SD_ARROW_BOOLEANS, SD_ARROW_NUMBERS, SD_BITMAP_SLACK, sd_decode_arrow } from '../wasm/arrow.js';
import { Column } from './arrow.js';
import { dtypeOfArray, uint8 } from './dtypes.js';
import { Reader, roomToFlatten } from './reader.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Bitmap, Chunk } from './arrow.js'
 * @import { Dtype } from './dtypes.js'
 * @import { Contents } from './operand.js'
 */

/** A block of this many values stays in the cache between its copy and its decoding. */
export const BLOCK_VALUES = 8192;

/**
 * The room for some flags of a bitmap, from any bit on.
 * @param {number} count
 */
export function bitmapBytes(count) {
  return (count >> 3) + 2 + SD_BITMAP_SLACK;
}

/**
 * Copies in some flags of a bitmap, and gives their sd_bitmap.
 * @param {Bitmap | undefined} bitmap
 * @param {number} skipped the flags before them
 * @param {number} count
 * @param {number} at
 */
export function copyFlags(bitmap, skipped, count, at) {
  if (!bitmap) return undefined;
  const first = bitmap.first + skipped;
  copyIn(bitmap.bytes.subarray(Math.floor(first / 8), Math.ceil((first + count) / 8)), uint8, at);
  return { bits: at, first: first % 8 };
}

/**
 * The message for a code that a dictionary lacks.
 * @param {string} element
 * @param {unknown} code
 * @param {Column} dictionary
 */
export function missingCode(element, code, { length }) {
  return `${element} has code ${code}, but its dictionary has ${length} entries`;
}

export class ArrowDecoder {
  #call;
  #column;
  #dtype;
  #rounds;
  /** Room for one block: its values, its validity and that of its lists. */
  #values;
  #validity;
  #listValidity;
  /** Each dictionary's room, and until that is filled, its decoder. @type {Map<Column, { at: number, decoder?: ArrowDecoder }>} */
  #dictionaries = new Map();

  /**
   * It can decode after the call's next commit.
   * @param {Call} call
   * @param {Column} column of numbers
   * @param {Dtype} dtype
   * @param {boolean} [rounds] whether 64-bit integers may be rounded
   */
  constructor(call, column, dtype, rounds = false) {
    this.#call = call;
    this.#column = column;
    this.#dtype = dtype;
    this.#rounds = rounds;
    const { memory } = call;
    const most = Math.min(column.length, BLOCK_VALUES);
    this.#values = memory.temporary(8 * most + COPY_SLACK);
    this.#validity = memory.temporary(bitmapBytes(most));
    this.#listValidity = memory.temporary(bitmapBytes(most));
    for (const { dictionary } of column.chunks) {
      if (!dictionary || this.#dictionaries.has(dictionary)) continue;
      const at = memory.temporary(dictionary.length * dtype.bytes);
      this.#dictionaries.set(dictionary, { at, decoder: new ArrowDecoder(call, dictionary, dtype, rounds) });
    }
  }

  /** The library's own object. */
  get origin() {
    return this.#column.origin;
  }

  /**
   * @param {number} first
   * @param {number} count
   * @param {number} at
   */
  decode(first, count, at) {
    const { chunks } = this.#column;
    for (let done = 0, i = this.#column.chunkAt(first); done < count;) {
      const chunk = chunks[i];
      const skipped = first + done - chunk.start;
      const length = Math.min(count - done, chunk.length - skipped, BLOCK_VALUES);
      this.#decodeBlock(chunk, skipped, length, at + done * this.#dtype.bytes);
      done += length;
      if (skipped + length === chunk.length) i++;
    }
  }

  /**
   * The address of a decoded dictionary.
   * @param {Column} dictionary
   */
  #dictionaryAt(dictionary) {
    const entry = /** @type {{ at: number, decoder?: ArrowDecoder }} */ (this.#dictionaries.get(dictionary));
    entry.decoder?.decode(0, dictionary.length, entry.at);
    entry.decoder = undefined;
    return entry.at;
  }

  /**
   * @param {Chunk} chunk
   * @param {number} skipped its values before the block
   * @param {number} count
   * @param {number} at
   */
  #decodeBlock({ part, start, bytes, validity, listValidity, dictionary }, skipped, count, at) {
    const { name, shape, listSize, format } = this.#column;
    const { encoding, dtype, unitsPerSecond } = /** @type {NonNullable<typeof format>} */ (format);
    const stored = bytes.subarray(skipped * dtype.bytes, (skipped + count) * dtype.bytes);
    if (encoding === SD_ARROW_NUMBERS && dtype === this.#dtype && !validity && !listValidity) {
      copyIn(stored, uint8, at);
      return;
    }
    const booleans = encoding === SD_ARROW_BOOLEANS ? { bytes, first: part.offset ?? 0 } : undefined;
    const listSkipped = skipped % listSize;
    const lists = Math.ceil((listSkipped + count) / listSize);
    const block = {
      encoding,
      count,
      values: booleans ? 0 : copyNear(buffer, stored, this.#values),
      dtype: dtype.code,
      booleans: copyFlags(booleans, skipped, count, this.#values),
      validity: copyFlags(validity, skipped, count, this.#validity),
      list_validity: copyFlags(listValidity, (skipped - listSkipped) / listSize, lists, this.#listValidity),
      list_size: listSize,
      list_skipped: listSkipped,
      units_per_second: unitsPerSecond,
      dictionary: dictionary && this.#dictionaryAt(dictionary),
      dictionary_length: dictionary?.length,
      rounds: this.#rounds,
    };
    const good = sd_decode_arrow(block, at, this.#dtype.code);
    if (good === count) return;
    const element = elementName(name, shape, start + skipped + good);
    const value = part.values[skipped + good];
    throw this.#call.rangeError(
      dictionary
        ? missingCode(element, value, dictionary)
        : `${element} is ${value}, but ${BIG_INTEGER_RULE}`,
    );
  }

  /** All the values, in JS. */
  toArray() {
    const { name, length } = this.#column;
    const dtype = this.#dtype;
    const data = roomToFlatten(new Reader(this.#call.verb), name, dtype, length);
    const block = this.#call.memory.descriptor(Math.min(length, BLOCK_VALUES) * dtype.bytes);
    this.#call.inputs.commit();
    for (let first = 0; first < length; first += BLOCK_VALUES) {
      const count = Math.min(length - first, BLOCK_VALUES);
      this.decode(first, count, block);
      copyOut(block, dtype, data, first, count);
    }
    return data;
  }
}

/**
 * Reads a column of numbers as an input.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 * @param {boolean} [rounds] whether 64-bit integers may be rounded
 * @returns {Contents}
 */
export function decodeArrow(call, name, input, rounds) {
  const column = new Column(call, name, input);
  const { shape, dtype, chunks, typeName, format } = column;
  if (!dtype) {
    const hint = typeName.includes('Utf8') ? '; factorize(column).index numbers strings' : '';
    throw call.typeError(
      `${name} is an Arrow column of ${typeName}, but must hold integers, floats, booleans, dates or timestamps${hint}`,
    );
  }
  const values = chunks[0]?.part.values;
  const isDense = chunks.length === 1 && !column.hasNulls && format?.encoding === SD_ARROW_NUMBERS;
  if (isDense && dtypeOfArray(values) === dtype)
    return { data: values.subarray(0, column.length), shape, dtype };
  const decoder = new ArrowDecoder(call, column, dtype, rounds);
  return {
    decoder,
    shape,
    dtype,
    booleans: typeName === 'Bool',
    originals: chunks.map(({ bytes }) => bytes),
  };
}
