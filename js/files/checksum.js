// The checksum of some bytes: XXH64 of each 64 KiB in turn, seeded with the hash of those before.
import { copyBytes } from '#host';
import { buffer } from '../engine/engine.js';
import { SD_CHECKSUM_WINDOW_BYTES, sd_checksum_update, sd_checksum_window } from '../wasm/files.js';

const HASH_BYTES = 8;
export const CHECKSUM_DIGITS = 2 * HASH_BYTES;

/**
 * @param {Uint8Array} bytes
 * @returns {string} in hexadecimal
 */
export function checksum(bytes) {
  const at = sd_checksum_window();
  const hash = new BigUint64Array(buffer, at, 1).fill(0n);
  for (let first = 0; first < bytes.length; first += SD_CHECKSUM_WINDOW_BYTES) {
    const part = bytes.subarray(first, first + SD_CHECKSUM_WINDOW_BYTES);
    copyBytes(part, new Uint8Array(buffer, at + HASH_BYTES, part.length));
    sd_checksum_update(part.length);
  }
  return hash[0].toString(16).padStart(CHECKSUM_DIGITS, '0');
}
