// Reading a file's header, and telling from it whether the file is foreign, newer, cut short or damaged.
import { sizeOf } from '../tensor/dtypes.js';
import { checksum, CHECKSUM_DIGITS } from './checksum.js';
import { BLOCK_BYTES, LENGTH_BYTES, SIGNATURE } from './format.js';
import { decodeAscii, encodeAscii, fromJson } from './text.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Chunks } from './chunks.js'
 * @import { Format } from './format.js'
 */

/**
 * @typedef {{ dtype: string, shape: number[], begin: number, end: number }} Stored a tensor's place in the data
 * @typedef {object} Header
 * @property {number} version
 * @property {Record<string, any>} metadata
 * @property {string} checksums
 * @property {Map<string, Stored>} tensors
 * @property {number} dataBytes
 */

/** Room for the checksums of some 60 GB. */
const MAX_HEADER_BYTES = 1 << 20;
/** A file that misses the signature by no more bytes is a damaged one of ours. */
const NEAR_MISS = 8;
/** What follows the signature in every version, and about how many bytes a file needs to show it. */
const IDENTITY = /^(\w+)","version":"([1-9]\d*)"/;
const OPENING_BYTES = 96;

/** The errors for a file that cannot be read. */
export class Refusals {
  /**
   * @param {Call} call
   * @param {string} name
   */
  constructor(call, name) {
    this.call = call;
    this.name = name;
  }

  /** @param {string} why */
  damaged(why) {
    return this.call.rangeError(`${this.name} is damaged: ${why}`);
  }

  /**
   * @param {number} bytes that there are
   * @param {number} [expected]
   */
  cut(bytes, expected) {
    const missing = expected ? `of its ${expected} bytes` : 'bytes, within its header';
    return this.call.rangeError(`${this.name} is cut short: it ends after ${bytes} ${missing}`);
  }

  /** @param {string} why */
  foreign(why) {
    return this.call.typeError(`${this.name} is foreign: ${why}`);
  }

  /**
   * @param {number} version
   * @param {number} newest
   */
  newer(version, newest) {
    const versions = `its format has version ${version}, and this one reads up to ${newest}`;
    return this.call.rangeError(`${this.name} is from a newer segdist: ${versions}`);
  }
}

/**
 * Checks that a file's first bytes are those of this format, and gives its version.
 * @param {Refusals} refuse
 * @param {Uint8Array} opening
 * @param {Format} format
 */
function identify(refuse, opening, format) {
  const text = decodeAscii(opening.subarray(LENGTH_BYTES));
  const misses = [...text.slice(0, SIGNATURE.length)].filter((unit, i) => unit !== SIGNATURE[i]).length;
  const isShort = opening.length < OPENING_BYTES;
  // No header of ours is long enough to need the upper bytes of its length.
  if (isShort && !misses && !opening.subarray(3, LENGTH_BYTES).some(Boolean))
    throw refuse.cut(opening.length);
  if (isShort || misses > NEAR_MISS) throw refuse.foreign(`it is no ${format.name} file that segdist saved`);
  const [, name, digits] = IDENTITY.exec(text.slice(SIGNATURE.length)) ?? [];
  if (misses || !name) throw refuse.damaged('its header begins wrongly');
  const version = Number(digits);
  if (name === format.name && version > format.version) throw refuse.newer(version, format.version);
  return { name, version };
}

/** @param {unknown} lengths */
function areLengths(lengths) {
  return Array.isArray(lengths) && lengths.every((length) => Number.isSafeInteger(length) && length >= 0);
}

/**
 * Checks that the tensors follow each other, each as long as its dtype and shape say.
 * @param {Refusals} refuse
 * @param {Record<string, any>} directory
 */
function readDirectory(refuse, directory) {
  /** @type {Header['tensors']} */
  const tensors = new Map();
  let dataBytes = 0;
  for (const [name, entry] of Object.entries(directory)) {
    const { dtype, shape, data_offsets: offsets } = entry ?? {};
    const bits = typeof dtype === 'string' ? Number(dtype.slice(1)) : NaN;
    const [begin, end] = areLengths(offsets) ? offsets : [];
    if (
      !areLengths(shape) ||
      begin !== dataBytes ||
      end < begin ||
      end - begin !== (sizeOf(shape) * bits) / 8
    ) {
      throw refuse.damaged('its header misplaces a tensor');
    }
    tensors.set(name, { dtype, shape, begin, end });
    dataBytes = end;
  }
  return { tensors, dataBytes };
}

/**
 * The header's text, which begins in `opening`.
 * @param {Refusals} refuse
 * @param {Chunks} chunks
 * @param {Uint8Array} opening
 * @returns {Steps<string>}
 */
function* readText(refuse, chunks, opening) {
  const length = Number(new DataView(opening.buffer).getBigUint64(0, true));
  const left = LENGTH_BYTES + length - OPENING_BYTES;
  if (left >= 0 && length <= MAX_HEADER_BYTES) {
    const rest = yield* chunks.take(new Uint8Array(left));
    const text = decodeAscii(opening.subarray(LENGTH_BYTES)) + decodeAscii(rest);
    if (rest.length === left) return text;
    // If the header has run on into the data, then no bytes are missing.
    if (!/[^ -~]|\]\}\} *[^ ]/.test(text)) throw refuse.cut(chunks.position);
  }
  throw refuse.damaged('its header has the wrong length');
}

/**
 * @param {Refusals} refuse
 * @param {Chunks} chunks
 * @param {Format} format
 * @returns {Steps<Header>}
 */
export function* readHeader(refuse, chunks, format) {
  const opening = yield* chunks.take(new Uint8Array(OPENING_BYTES));
  const { name, version } = identify(refuse, opening, format);
  const text = yield* readText(refuse, chunks, opening);
  const { __metadata__: fields, ...directory } = fromJson(text) ?? {};
  const { header_checksum: stated, checksums } = fields ?? {};
  const blank = '0'.repeat(CHECKSUM_DIGITS);
  if (typeof stated !== 'string' || stated !== checksum(encodeAscii(text.replace(stated, blank)))) {
    throw refuse.damaged('its header does not match its checksum');
  }
  if (name !== format.name) throw refuse.foreign(`its format is ${name}, not ${format.name}`);

  const { tensors, dataBytes } = readDirectory(refuse, directory);
  if (
    typeof checksums !== 'string' ||
    checksums.length !== CHECKSUM_DIGITS * Math.ceil(dataBytes / BLOCK_BYTES)
  ) {
    throw refuse.damaged('it does not have a checksum for each block');
  }
  const metadata = Object.fromEntries(Object.entries(fields).map(([key, json]) => [key, fromJson(json)]));
  return { version, metadata, checksums, tensors, dataBytes };
}
