// Making strided views dense.
import { Call } from '../runtime/call.js';
import { sizeOf } from './dtypes.js';
import { checkExpansion, roomToFlatten } from './reader.js';
import { copyInSlabs } from './slabs.js';

/**
 * @import { Contents } from './operand.js'
 * @import { Reader } from './reader.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 */

/** @typedef {Uint8Array | Uint16Array | Int32Array | Float64Array} Words */

/** @type {Record<number, Uint8ArrayConstructor | Uint16ArrayConstructor>} */
const WORDS_BY_SIZE = { 1: Uint8Array, 2: Uint16Array };
const BAND = 32;

/**
 * Checks that a view lies within its data, and gives its offset. One that states none is read only if
 * it spans all of its data, as it can then lie in just one place.
 * @param {Reader} reader
 * @param {string} name
 * @param {number} length of the data, in elements
 * @param {{ shape: number[], stride: number[], offset: number | undefined }} view
 */
function checkView(reader, name, length, { shape, stride, offset }) {
  if (stride.length !== shape.length || ![offset ?? 0, ...stride].every(Number.isInteger)) {
    throw reader.rangeError(
      `${name} has stride [${stride}] and offset ${offset}, but needs whole numbers, a stride for each of ${shape.length} axes`,
    );
  }
  if (sizeOf(shape) === 0) return 0;
  const reaches = stride.map((step, axis) => step * (shape[axis] - 1));
  const back = reaches.reduce((sum, reach) => sum + Math.max(-reach, 0), 0);
  const ahead = reaches.reduce((sum, reach) => sum + Math.max(reach, 0), 0);
  if (offset === undefined && back + ahead + 1 < length) {
    throw reader.typeError(
      `${name} views a part of its data, but has no offset; pass { data, shape, stride, offset }, or a dense copy`,
    );
  }
  const first = offset ?? back;
  if (first < back || first + ahead >= length) {
    throw reader.rangeError(
      `${name} views elements ${first - back} to ${first + ahead}, but its data has ${length}`,
    );
  }
  return first;
}

/**
 * The elements of a strided view, in row-major order. They are `data` itself, in part, if they already are;
 * or else a copy, in JS or in wasm memory.
 * @param {Reader} reader
 * @param {string} name
 * @param {{ data: TypedArray, dtype: Dtype, plain: boolean }} stored
 * @param {{ shape: number[], stride: number[], offset: number | undefined }} view
 * @returns {Pick<Contents, 'data' | 'at' | 'store'>}
 */
export function densify(reader, name, { data, dtype, plain }, view) {
  const { parts } = dtype;
  const size = sizeOf(view.shape);
  const offset = checkView(reader, name, data.length / parts, view);
  if (size === 0) return { data: data.subarray(0, 0) };
  const shape = view.shape.filter((length) => length > 1);
  const stride = view.stride.filter((_, axis) => view.shape[axis] > 1);
  if (size * parts > data.length) checkExpansion(reader, name, view.shape, size);
  if (stride.every((step, axis) => step === sizeOf(shape, axis + 1))) {
    return { data: data.subarray(offset * parts, (offset + size) * parts) };
  }
  // Plain numbers stay in JS, where a verb may yet convert them.
  const placed =
    reader instanceof Call && !plain && copyInSlabs(reader, data, dtype, { shape, stride, offset });
  if (placed) return placed;
  const dense = roomToFlatten(reader, name, dtype, size * parts);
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
  return { data: dense };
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
