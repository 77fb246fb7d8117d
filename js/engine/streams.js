// The JS arrays that jobs read block by block, without their being copied in whole.
import { BUFFER_SKEW, copyBytes } from '#host';

/** @typedef {ArrayBufferView & { BYTES_PER_ELEMENT: number }} Elements */

/** By stream number. @type {Map<number, Elements>} */
export const streams = new Map();
let lastStream = 0;

/** @param {Elements} data */
export function openStream(data) {
  lastStream = (lastStream % 2 ** 30) + 1;
  streams.set(lastStream, data);
  return lastStream;
}

/**
 * sd_host_read
 * @param {ArrayBuffer} buffer the memory's
 * @param {number} stream
 * @param {number} first
 * @param {number} count
 * @param {number} room
 */
export function readStream(buffer, stream, first, count, room) {
  const data = /** @type {Elements} */ (streams.get(stream));
  const size = data.BYTES_PER_ELEMENT;
  const from = new Uint8Array(data.buffer, data.byteOffset + first * size, count * size);
  // A copy takes a third longer unless both ends lie alike in their cache lines.
  const at = (room >>> 0) + ((BUFFER_SKEW + from.byteOffset - room) & 63);
  copyBytes(from, new Uint8Array(buffer, at, from.length));
  return at;
}
