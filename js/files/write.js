// Writing a safetensors file in chunks. The header holds the data's checksums, so there are two passes.
import { copyBytes } from '#host';
import { uint8 } from '../tensor/dtypes.js';
import { checksum, CHECKSUM_DIGITS } from './checksum.js';
import { BLOCK_BYTES, bytesOf, LENGTH_BYTES, lengthOf, storedName } from './format.js';
import { encodeAscii, toAsciiJson } from './text.js';

/**
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Format, Piece } from './format.js'
 */

/**
 * A tensor, or a list of JSON values. Its function is called once in each pass, and must give the same
 * both times. Each piece is used up before the next is asked for.
 * @typedef {{ name: string, dtype: Dtype, shape: readonly number[], pieces: () => Iterable<Piece> }
 *   | { name: string, list: () => Iterable<unknown> }} Entry
 * @typedef {Record<string, { dtype: string, shape: readonly number[], data_offsets: number[] }>} Directory
 */

/** A list is cut into lines, so that neither side ever holds all of its text. */
const VALUES_PER_LINE = 1024;
/** Readers that map the file need each tensor to start at a multiple of its element's size. */
const ALIGNMENT = 8;

/** @param {Iterable<unknown>} values */
function* linesOf(values) {
  let opening = '[';
  /** @type {unknown[]} */
  let line = [];
  for (const value of values) {
    if (line.length === VALUES_PER_LINE) {
      yield encodeAscii(`${opening}${toAsciiJson(line).slice(1, -1)}\n`);
      opening = ',';
      line = [];
    }
    line.push(value);
  }
  yield encodeAscii(opening + toAsciiJson(line).slice(1));
}

/**
 * The pieces of all the entries, in order.
 * @param {Entry[]} entries
 * @param {Directory} directory is told where each lies
 * @returns {Generator<Piece>}
 */
function* layOut(entries, directory) {
  let end = 0;
  for (const entry of entries) {
    const isList = 'list' in entry;
    const dtype = isList ? uint8 : entry.dtype;
    // safetensors allows no gaps, so padding is a tensor too.
    const padding = (dtype.bytes - (end % dtype.bytes)) % dtype.bytes;
    if (padding) {
      directory[`${entry.name}.padding`] = {
        dtype: 'U8',
        shape: [padding],
        data_offsets: [end, end + padding],
      };
      yield new Uint8Array(padding);
    }
    const begin = (end += padding);
    for (const piece of isList ? linesOf(entry.list()) : entry.pieces()) {
      end += lengthOf(piece);
      yield piece;
    }
    const shape = isList ? [end - begin] : entry.shape;
    directory[entry.name] = { dtype: storedName(dtype), shape, data_offsets: [begin, end] };
  }
}

/**
 * Cuts and joins pieces into blocks, each of which overwrites the one before.
 * @param {Iterable<Piece>} pieces
 */
function* blocksOf(pieces) {
  const block = new Uint8Array(BLOCK_BYTES);
  let filled = 0;
  for (const piece of pieces) {
    for (let done = 0, count; (count = Math.min(lengthOf(piece) - done, BLOCK_BYTES - filled));) {
      copyBytes(bytesOf(piece, done, count), block.subarray(filled, filled + count));
      done += count;
      filled = (filled + count) % BLOCK_BYTES;
      if (filled === 0) yield block;
    }
  }
  if (filled) yield block.subarray(0, filled);
}

/**
 * The header, after its length.
 * @param {Format} format
 * @param {Record<string, unknown>} metadata
 * @param {string} checksums
 * @param {Directory} directory
 */
function headerOf({ name, version }, metadata, checksums, directory) {
  const blank = '0'.repeat(CHECKSUM_DIGITS);
  /** @type {Record<string, string>} */
  const fields = { format: `segdist.${name}`, version: String(version), header_checksum: blank };
  for (const [key, value] of Object.entries(metadata)) {
    if (value !== undefined) fields[key] = toAsciiJson(value);
  }
  const json = toAsciiJson({ __metadata__: { ...fields, checksums }, ...directory });
  const text = json.padEnd(Math.ceil(json.length / ALIGNMENT) * ALIGNMENT);
  const bytes = new Uint8Array(LENGTH_BYTES + text.length);
  new DataView(bytes.buffer).setUint32(0, text.length, true);
  bytes.set(encodeAscii(text.replace(blank, checksum(encodeAscii(text)))), LENGTH_BYTES);
  return bytes;
}

/**
 * A file, as chunks that the caller may keep. It takes nothing from the wasm heap.
 * The first pass gives an empty chunk for each block, so that the caller can pause there.
 * @param {Format} format
 * @param {Record<string, unknown>} metadata values that JSON keeps
 * @param {Entry[]} entries
 * @returns {Generator<Uint8Array<ArrayBuffer>, void, void>}
 */
export function* writeFile(format, metadata, entries) {
  /** @type {Directory} */
  const directory = {};
  let checksums = '';
  for (const block of blocksOf(layOut(entries, directory))) {
    checksums += checksum(block);
    yield new Uint8Array(0);
  }
  yield headerOf(format, metadata, checksums, directory);
  for (const block of blocksOf(layOut(entries, {}))) yield block.slice();
}
