// Arrow's strings as keys: hashed in C as bytes, and decoded only when first met.
import { copyIn, viewOf } from '../runtime/transfer.js';
import { bytesOf } from '../tensor/arrow.js';
import { BLOCK_VALUES, copyFlags } from '../tensor/arrow-decoder.js';
import { int32, uint8 } from '../tensor/dtypes.js';
import {
  SD_KEY_BYTES,
  SD_OFFSETS_32,
  SD_OFFSETS_64,
  SD_STRING_SLACK,
  SD_STRING_VIEWS,
  sd_locate_strings,
} from '../wasm/keys.js';
import { blockOf, KeyTable } from './key-table.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Chunk, Column } from '../tensor/arrow.js'
 */

/** Each type's layout, and the bytes of its offset or view. */
export const STRING_TYPES = new Map([
  ['Utf8', { layout: SD_OFFSETS_32, entryBytes: 4 }],
  ['LargeUtf8', { layout: SD_OFFSETS_64, entryBytes: 8 }],
  ['Utf8View', { layout: SD_STRING_VIEWS, entryBytes: 16 }],
]);
const VIEW_BYTES = 16;
const INLINE_BYTES = 12;
/** A block of long strings has fewer rows, so as to have about this much text. */
const BLOCK_TEXT_BYTES = 1 << 18;
/** The engine joins longer strings lazily, as a tree of their parts. */
const SHORT_BYTES = 12;
/** Arguments take room on the stack. */
const MAX_ARGUMENTS = 4096;

const offsetsOf = (/** @type {Chunk} */ { part }) => part.valueOffsets ?? part.offsets;
/** @type {(chunk: Chunk) => Uint8Array[]} */
const viewedBuffersOf = ({ part }) => part.variadicBuffers ?? part.data ?? [];

/**
 * Decodes UTF-8, and throws a URIError if it is not valid. TextDecoder is missing under jsdom, and slower on
 * short strings.
 * @param {Uint8Array} bytes
 * @param {number} start
 * @param {number} end
 */
function decodeUtf8(bytes, start, end) {
  let text = '';
  // Most keys are short and ASCII, and a loop is faster for those.
  if (end - start <= SHORT_BYTES) {
    for (let i = start; i < end && bytes[i] < 0x80; i++) text += String.fromCharCode(bytes[i]);
    if (text.length === end - start) return text;
    text = '';
  }
  for (let i = start; i < end; i += MAX_ARGUMENTS) {
    const codes = /** @type {any} */ (bytes.subarray(i, Math.min(end, i + MAX_ARGUMENTS)));
    text += String.fromCharCode.apply(null, codes);
  }
  return /[\x80-\xff]/.test(text) ? decodeURIComponent(escape(text)) : text;
}

/**
 * @param {Call} call
 * @param {Column} column
 */
function damaged(call, { name }) {
  return call.rangeError(
    `${name} has a string that lies outside its buffer; it is damaged, or was transferred`,
  );
}

/**
 * The string in a row that is not null.
 * @param {Call} call
 * @param {Column} column
 * @param {Chunk} chunk
 * @param {number} row within the chunk
 */
export function stringAt(call, column, chunk, row) {
  let { bytes } = chunk;
  let start;
  let end;
  if (column.typeName === 'Utf8View') {
    const at = VIEW_BYTES * row;
    const word = (/** @type {number} */ i) =>
      bytes[at + i] | (bytes[at + i + 1] << 8) | (bytes[at + i + 2] << 16) | (bytes[at + i + 3] << 24);
    const length = at + VIEW_BYTES <= bytes.length ? word(0) : -1;
    start = length > INLINE_BYTES ? word(12) : at + 4;
    end = start + length;
    if (length > INLINE_BYTES) bytes = viewedBuffersOf(chunk)[word(8)];
  } else {
    const offsets = offsetsOf(chunk);
    [start, end] = [Number(offsets[row]), Number(offsets[row + 1])];
  }
  if (!(start >= 0 && start <= end && end <= bytes?.length)) throw damaged(call, column);
  try {
    return decodeUtf8(bytes, start, end);
  } catch {
    throw call.rangeError(`${column.name}[${chunk.start + row}] is not valid UTF-8`);
  }
}

/** Brings the text of a column into wasm memory, as lists of sd_string. */
class TextBuffers {
  #call;
  /** Room for the text of one block, after its sd_string. */
  #room = 0;
  #roomBytes = -1;
  /** The buffers that views point into, which chunks may share. @type {Map<Uint8Array, number>} */
  #copies = new Map();

  /** @param {Call} call */
  constructor(call) {
    this.#call = call;
  }

  /**
   * @param {Uint8Array} text which lasts until the next is given
   */
  ofBlock(text) {
    if (text.length > this.#roomBytes) {
      this.#roomBytes = 2 * text.length;
      this.#room = this.#call.memory.descriptor(SD_KEY_BYTES + this.#roomBytes + SD_STRING_SLACK);
    }
    copyIn(text, uint8, this.#room + SD_KEY_BYTES);
    viewOf(int32).set([this.#room + SD_KEY_BYTES, text.length], this.#room / 4);
    return this.#room;
  }

  /** @param {Uint8Array[]} buffers */
  ofViews(buffers) {
    const { memory } = this.#call;
    const list = buffers.flatMap((bytes) => {
      let at = this.#copies.get(bytes);
      if (at === undefined) {
        this.#copies.set(bytes, (at = memory.descriptor(bytes.length + SD_STRING_SLACK)));
        if (bytes.length) copyIn(bytes, uint8, at);
      }
      return [at, bytes.length];
    });
    const at = memory.descriptor(4 * list.length);
    viewOf(int32).set(list, at / 4);
    return at;
  }
}

/**
 * Numbers a column of strings, and gives its keys.
 * @param {Call} call
 * @param {Column} column
 * @param {number} ids where to write them
 * @param {(position: number) => unknown} keyAt
 */
export function numberStrings(call, column, ids, keyAt) {
  const { layout, entryBytes } = /** @type {{ layout: number, entryBytes: number }} */ (
    STRING_TYPES.get(column.typeName)
  );
  const hasViews = layout === SD_STRING_VIEWS;
  const extra = hasViews ? 0 : 1;
  const room = blockOf(call);
  const entries = call.memory.descriptor(entryBytes * (Math.min(column.length, BLOCK_VALUES) + 1));
  const text = new TextBuffers(call);
  const table = new KeyTable(call.memory, column.length);
  for (const chunk of column.chunks) {
    const offsets = offsetsOf(chunk);
    const stored = bytesOf(
      call,
      column.name,
      hasViews ? chunk.bytes : offsets,
      entryBytes * (chunk.length + extra),
    );
    const viewed = hasViews ? viewedBuffersOf(chunk) : [];
    const shared = hasViews ? text.ofViews(viewed) : 0;
    const textOf = (/** @type {number} */ first, /** @type {number} */ count) => {
      const start = Number(offsets[first]);
      if (start < 0) throw damaged(call, column);
      return chunk.bytes.subarray(start, Number(offsets[first + count]));
    };
    for (let first = 0, count; first < chunk.length; first += count) {
      count = Math.min(chunk.length - first, BLOCK_VALUES);
      while (!hasViews && count > 1 && textOf(first, count).length > BLOCK_TEXT_BYTES) count >>= 1;
      copyIn(stored.subarray(entryBytes * first, entryBytes * (first + count + extra)), uint8, entries);
      const validity = copyFlags(chunk.validity, first, count, room.validity);
      const buffers = shared || text.ofBlock(textOf(first, count));
      const strings = { layout, count, entries, validity, buffers, buffer_count: viewed.length + extra };
      const textBytes = sd_locate_strings(strings, room.values);
      if (textBytes < 0) throw damaged(call, column);
      table.reserve(call, count, textBytes);
      const start = chunk.start + first;
      const block = { count, values: room.values, strings: true, validity };
      table.number(call, block, ids + 4 * start, (row) => keyAt(start + row));
    }
  }
  table.free();
  return table.keys;
}
