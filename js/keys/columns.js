// Numbering one column of keys, in whatever form it comes. Each function writes the ids to wasm memory,
// and gives the distinct keys in order of appearance.
import { buffer } from '../engine/engine.js';
import { copyNear } from '../engine/streams.js';
import { copyIn } from '../runtime/transfer.js';
import { ArrowDecoder, BLOCK_VALUES, copyFlags, missingCode } from '../tensor/arrow-decoder.js';
import { float16, int32, numberAt } from '../tensor/dtypes.js';
import { SD_ARROW_BOOLEANS, SD_ARROW_CODES, SD_ARROW_TIMES } from '../wasm/arrow.js';
import { sd_map_ids } from '../wasm/keys.js';
import { KeySet } from './key-set.js';
import { blockOf, KeyTable } from './key-table.js';
import { numberStrings, STRING_TYPES, stringAt } from './strings.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Chunk, Column } from '../tensor/arrow.js'
 * @import { Dtype, TypedArray } from '../tensor/dtypes.js'
 */

const DAY_MS = 86_400_000;

/**
 * @param {Call} call
 * @param {string} name
 * @param {ArrayLike<unknown>} list
 * @param {number} ids
 */
export function numberList(call, name, list, ids) {
  const set = new KeySet(call.memory, list.length);
  set.addInto(call, name, list, ids);
  set.free();
  return set.keys;
}

/**
 * Replaces each id by its entry in a map.
 * @param {Call} call
 * @param {number} ids
 * @param {number} count
 * @param {Int32Array} map
 */
export function mapIds(call, ids, count, map) {
  if (map.every((id, i) => id === i)) return;
  const at = call.memory.descriptor(map.byteLength);
  copyIn(map, int32, at);
  sd_map_ids(ids, count, at);
}

/**
 * Numbers the values that some chunks store.
 * @param {Call} call
 * @param {Pick<Chunk, 'start' | 'length' | 'bytes' | 'validity'>[]} chunks which follow each other
 * @param {Dtype} dtype
 * @param {number} ids of the whole column
 * @param {(position: number) => unknown} keyAt
 */
function numberStored(call, chunks, dtype, ids, keyAt) {
  const room = blockOf(call);
  const table = new KeyTable(call.memory, rowsOf(chunks));
  for (const { start, length, bytes, validity } of chunks) {
    for (let first = 0; first < length; first += BLOCK_VALUES) {
      const count = Math.min(length - first, BLOCK_VALUES);
      const stored = bytes.subarray(first * dtype.bytes, (first + count) * dtype.bytes);
      const block = {
        count,
        values: copyNear(buffer, stored, room.values),
        dtype: dtype.code,
        validity: copyFlags(validity, first, count, room.validity),
      };
      table.number(call, block, ids + 4 * (start + first), (row) => keyAt(start + first + row));
    }
  }
  table.free();
  return table.keys;
}

/** @param {{ length: number }[]} chunks */
function rowsOf(chunks) {
  return chunks.reduce((sum, { length }) => sum + length, 0);
}

/**
 * An element as a key. 64-bit integers stay bigints.
 * @param {TypedArray} data
 * @param {Dtype} dtype
 * @param {number} i
 * @param {boolean} [isBoolean]
 */
function elementAt(data, dtype, i, isBoolean) {
  const key = dtype === float16 ? numberAt(data, dtype, i) : data[i];
  if (Number.isNaN(key)) return null;
  return isBoolean ? Boolean(key) : key;
}

/**
 * @param {Call} call
 * @param {{ data: TypedArray, dtype: Dtype, booleans: boolean }} array
 * @param {number} ids
 */
export function numberArray(call, { data, dtype, booleans }, ids) {
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  const whole = { start: 0, length: data.length, bytes, validity: undefined };
  return numberStored(call, [whole], dtype, ids, (i) => elementAt(data, dtype, i, booleans));
}

/**
 * Booleans and 64-bit times, which are compared as they are read and not as they are stored.
 * @param {Call} call
 * @param {Column} column
 */
function decoded(call, column) {
  const dtype = /** @type {Dtype} */ (column.dtype);
  return {
    data: new ArrowDecoder(call, column, dtype).toArray(),
    dtype,
    booleans: column.typeName === 'Bool',
  };
}

/**
 * What reads one row of a column: its string, its number, or its code in a dictionary.
 * @param {Call} call
 * @param {Column} column
 * @returns {(position: number) => unknown}
 */
function rowReader(call, column) {
  const { format, chunks } = column;
  if (needsDecoding(column)) {
    const { data, dtype, booleans } = decoded(call, column);
    return (position) => elementAt(data, dtype, position, booleans);
  }
  return (position) => {
    const chunk = chunks[column.chunkAt(position)];
    const row = position - chunk.start;
    const { validity } = chunk;
    const bit = row + (validity?.first ?? 0);
    if (validity && !((validity.bytes[bit >>> 3] >> (bit & 7)) & 1)) return null;
    if (!format) return stringAt(call, column, chunk, row);
    const { values } = chunk.part;
    return format.encoding === SD_ARROW_TIMES ? values[row] * DAY_MS : elementAt(values, format.dtype, row);
  };
}

/**
 * Days are numbered as they are stored, since they then suit the direct table.
 * @param {Column} column
 */
function needsDecoding({ format }) {
  return (
    format?.encoding === SD_ARROW_BOOLEANS || (format?.encoding === SD_ARROW_TIMES && format.dtype !== int32)
  );
}

/**
 * Numbers the codes of each run of chunks that share a dictionary, and then the entries that they use, which may
 * repeat or be null. So a small slice costs little, however large its dictionary.
 * @param {Call} call
 * @param {Column} column
 * @param {Dtype} dtype of the codes
 * @param {number} ids
 */
function numberDictionary(call, column, dtype, ids) {
  const { name, chunks } = column;
  const set = new KeySet(call.memory);
  const codeAt = rowReader(call, column);
  for (let first = 0, end = 0; first < chunks.length; first = end) {
    const dictionary = /** @type {Column} */ (chunks[first].dictionary);
    while (chunks[end]?.dictionary === dictionary) end++;
    const run = chunks.slice(first, end);
    const entryAt = rowReader(call, dictionary);
    const entries = numberStored(call, run, dtype, ids, (position) => {
      const code = /** @type {number | bigint | null} */ (codeAt(position));
      if (code === null) return null;
      if (code >= 0 && code < dictionary.length) return entryAt(Number(code));
      throw call.rangeError(missingCode(`${name}[${position}]`, code, dictionary));
    });
    mapIds(call, ids + 4 * run[0].start, rowsOf(run), set.add(call, name, entries));
  }
  set.free();
  return set.keys;
}

/**
 * @param {Call} call
 * @param {Column} column
 * @param {number} ids
 */
export function numberArrow(call, column, ids) {
  const { name, shape, typeName, format } = column;
  if (shape.length > 1 || !(column.dtype || STRING_TYPES.has(typeName))) {
    throw call.typeError(
      `${name} is an Arrow column of ${shape.length > 1 ? 'FixedSizeList' : typeName}, but keys must be strings, integers, floats, booleans, dates or timestamps; to group by its JS values, pass [...column]`,
    );
  }
  if (!format) return numberStrings(call, column, ids, rowReader(call, column));
  if (needsDecoding(column)) return numberArray(call, decoded(call, column), ids);
  if (format.encoding === SD_ARROW_CODES) return numberDictionary(call, column, format.dtype, ids);
  return numberStored(call, column.chunks, format.dtype, ids, rowReader(call, column));
}
