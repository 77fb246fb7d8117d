// The JS arrays that jobs read block by block, without their being copied in whole.
import { BUFFER_SKEW, copyBytes, now } from '#host';

/** @typedef {ArrayBufferView & { BYTES_PER_ELEMENT: number }} Elements */

/**
 * An input that is not one dense array. `decode` writes some of its elements to an address.
 * @typedef {{ decode(first: number, count: number, at: number): void }} Decoder
 */

/** By stream number. @type {Map<number, Elements | Decoder>} */
export const streams = new Map();
let lastStream = 0;

/** How long some copies of blocks took, and their bytes. It measures only while `running`. */
export const stopwatch = { running: false, ms: 0, bytes: 0 };

/** @param {Elements | Decoder} data */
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
  const data = /** @type {Elements | Decoder} */ (streams.get(stream));
  if ('decode' in data) {
    data.decode(first, count, room >>> 0);
    return room;
  }
  const size = data.BYTES_PER_ELEMENT;
  const block = new Uint8Array(data.buffer, data.byteOffset + first * size, count * size);
  if (!stopwatch.running) return copyNear(buffer, block, room);
  const began = now();
  const at = copyNear(buffer, block, room);
  stopwatch.ms += now() - began;
  stopwatch.bytes += block.length;
  return at;
}

/** The room that `copyNear` needs beyond the bytes themselves. */
export const COPY_SLACK = 64;

/**
 * Copies bytes to `room` or up to 63 bytes after it, and returns where.
 * @param {ArrayBuffer} buffer the memory's
 * @param {Uint8Array} from
 * @param {number} room
 */
export function copyNear(buffer, from, room) {
  // A copy takes a third longer unless both ends lie alike in their cache lines.
  const at = (room >>> 0) + ((BUFFER_SKEW + from.byteOffset - room) & 63);
  copyBytes(from, new Uint8Array(buffer, at, from.length));
  return at;
}
