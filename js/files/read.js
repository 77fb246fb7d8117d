// Reading the tensors of a safetensors file in order, one verified block at a time.
import { copyBytes } from '#host';
import { sizeOf, uint8 } from '../tensor/dtypes.js';
import { checksum, CHECKSUM_DIGITS } from './checksum.js';
import { Chunks } from './chunks.js';
import { BLOCK_BYTES, bytesOf, lengthOf, storedName } from './format.js';
import { readHeader, Refusals } from './header.js';
import { decodeAscii, fromJson } from './text.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype, TypedArray } from '../tensor/dtypes.js'
 * @import { Format, Piece } from './format.js'
 * @import { Header, Stored } from './header.js'
 */

/** An open file. Its checksums show accidents, not forgery: check whatever the kernels will trust. */
export class SavedFile {
  #refuse;
  #chunks;
  #header;
  #fileBytes;
  #block;
  /** Offsets in the data: of the next byte to give, and of the end of what is verified. */
  #position = 0;
  #verified = 0;

  /**
   * @param {Refusals} refuse
   * @param {Chunks} chunks just past the header
   * @param {Header} header
   */
  constructor(refuse, chunks, header) {
    this.#refuse = refuse;
    this.#chunks = chunks;
    this.#header = header;
    this.#fileBytes = chunks.position + header.dataBytes;
    if (chunks.size !== undefined) this.#checkLength(chunks.size);
    this.#block = new Uint8Array(Math.min(BLOCK_BYTES, header.dataBytes));
    this.version = header.version;
    this.metadata = header.metadata;
  }

  /** @param {string} why */
  damaged(why) {
    return this.#refuse.damaged(why);
  }

  /** @param {string} name */
  has(name) {
    return this.#header.tensors.has(name);
  }

  /**
   * A tensor's shape.
   * @param {string} name
   * @param {Dtype} dtype that it must have
   * @param {readonly number[]} expected in which -1 stands for any length
   */
  shape(name, dtype, expected) {
    const { shape, dtype: stored } = this.#find(name);
    const fits =
      shape.length === expected.length && expected.every((n, axis) => n === -1 || n === shape[axis]);
    if (!fits || stored !== storedName(dtype)) throw this.damaged(`${name} has the wrong dtype or shape`);
    return shape;
  }

  /**
   * Fills a piece with a tensor's next bytes.
   * @param {string} name
   * @param {Piece} piece
   * @returns {Steps<void>}
   */
  *read(name, piece) {
    const count = lengthOf(piece);
    const end = Math.max(this.#position, this.#find(name).begin) + count;
    if (count && end > this.#find(name).end) throw this.damaged(`${name} is too short, or out of order`);
    for (let done = 0; done < count;) {
      const part = yield* this.#next(end - count + done, end);
      copyBytes(part, bytesOf(piece, done, part.length));
      done += part.length;
    }
  }

  /**
   * A whole tensor. Its array grows as the bytes come, since a stream may claim more than it has.
   * @param {string} name
   * @param {Dtype} dtype
   * @param {readonly number[]} expected as for `shape`
   * @returns {Steps<TypedArray>}
   */
  *array(name, dtype, expected) {
    const length = sizeOf(this.shape(name, dtype, expected));
    const first = this.#chunks.size === undefined ? BLOCK_BYTES / dtype.bytes : length;
    let array = new dtype.Array(0);
    while (array.length < length) {
      const longer = new dtype.Array(Math.min(length, Math.max(first, 4 * array.length)));
      bytesOf(longer).set(bytesOf(array));
      yield* this.read(name, longer.subarray(array.length));
      array = longer;
    }
    return array;
  }

  /**
   * A list of JSON values.
   * @param {string} name
   * @returns {Steps<unknown[]>}
   */
  *list(name) {
    this.shape(name, uint8, [-1]);
    const { begin, end } = this.#find(name);
    if (begin < this.#position) throw this.damaged(`${name} is out of order`);
    /** @type {unknown[]} */
    const values = [];
    // A line begins with the list's opening bracket or a comma, and the last ends with the closing one.
    const addLine = (/** @type {string} */ line) => {
      const parsed = fromJson(`[${line.slice(1)}`);
      if (!parsed) throw this.damaged(`${name} is not a JSON array`);
      for (const value of parsed) values.push(value);
    };
    let unfinished = '';
    for (let at = begin; at < end; at = this.#position) {
      const lines = decodeAscii(yield* this.#next(at, end)).split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      for (const line of lines) addLine(`${line}]`);
    }
    addLine(unfinished);
    return values;
  }

  /**
   * Verifies what has not been read, and that nothing follows it.
   * @returns {Steps<void>}
   */
  *finish() {
    while (this.#verified < this.#header.dataBytes) yield* this.#loadBlock();
    yield* this.#chunks.take(new Uint8Array(1));
    this.#checkLength(this.#chunks.position);
  }

  /**
   * @param {string} name
   * @returns {Stored}
   */
  #find(name) {
    const tensor = this.#header.tensors.get(name);
    if (!tensor) throw this.damaged(`it has no tensor ${name}`);
    return tensor;
  }

  /** @param {number} bytes */
  #checkLength(bytes) {
    if (bytes < this.#fileBytes) throw this.#refuse.cut(bytes, this.#fileBytes);
    if (bytes > this.#fileBytes) throw this.damaged(`it goes on past its ${this.#fileBytes} bytes`);
  }

  /**
   * The data from `begin` up to `end`, or to the end of its block. It lasts until the next is asked for.
   * @param {number} begin
   * @param {number} end
   * @returns {Steps<Uint8Array>}
   */
  *#next(begin, end) {
    while (this.#verified <= begin) yield* this.#loadBlock();
    this.#position = Math.min(end, this.#verified);
    const first = begin % BLOCK_BYTES;
    return this.#block.subarray(first, first + this.#position - begin);
  }

  /** @returns {Steps<void>} */
  *#loadBlock() {
    const { checksums, dataBytes } = this.#header;
    const block = this.#block.subarray(0, dataBytes - this.#verified);
    const start = this.#chunks.position;
    if ((yield* this.#chunks.take(block)).length < block.length) this.#checkLength(this.#chunks.position);
    if (!checksums.startsWith(checksum(block), (this.#verified / BLOCK_BYTES) * CHECKSUM_DIGITS)) {
      throw this.damaged(`bytes ${start} to ${start + block.length} do not match their checksum`);
    }
    this.#verified += block.length;
    const { call } = this.#refuse;
    call.progress.report(this.#verified / dataBytes);
    call.checkAbort();
    // A source that is in memory settles its promises without a turn of the event loop.
    if (this.#chunks.waits) yield;
  }
}

/**
 * Opens a file, has `body` read its tensors, verifies the rest, and closes it.
 * @template T
 * @param {Call} call
 * @param {string} name what errors call the source
 * @param {unknown} source bytes or an iterable of chunks; in an async call also a Blob or an async iterable
 * @param {Format} format
 * @param {(file: SavedFile) => Steps<T>} body
 * @returns {Steps<T>}
 */
export function* readFile(call, name, source, format, body) {
  const refuse = new Refusals(call, name);
  const chunks = new Chunks(call, name, source);
  try {
    const file = new SavedFile(refuse, chunks, yield* readHeader(refuse, chunks, format));
    const result = yield* body(file);
    yield* file.finish();
    return result;
  } finally {
    chunks.close();
  }
}
