// Turns wasm into ASCII text, for `decode` in js/host/ to turn back.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';

/**
 * A byte below 90 is one character, from '#' on; a larger one has a prefix, '}' or '~', that adds 90
 * or 180. Each byte thus keeps one spelling, so the text gzips almost as well as the bytes do, which
 * base64 does not.
 * @param {number} byte
 */
function spell(byte) {
  return ['', '}', '~'][Math.floor(byte / 90)] + String.fromCharCode(35 + (byte % 90));
}

/** The 256 byte values, the commonest in the kernels first. A byte is spelt by its place among them. */
export const ALPHABET = (() => {
  const counts = new Uint32Array(256);
  for (const byte of readFileSync('js/wasm/segdist.wasm')) counts[byte]++;
  return [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
})();
const SPELLINGS = ALPHABET.map((_, byte) => spell(ALPHABET.indexOf(byte)));

/**
 * Moves each byte that follows the opcode of a local.get, set or tee to the end, last first. Kernels
 * that differ only in how their locals are numbered then look alike, and gzip a sixth smaller.
 * @param {Buffer} bytes
 */
function withLocalsApart(bytes) {
  const moved = Buffer.alloc(bytes.length);
  for (let i = 0, front = 0, back = bytes.length; front < back; i++) {
    moved[front++] = bytes[i];
    if (bytes[i] >= 0x20 && bytes[i] <= 0x22 && front < back) moved[--back] = bytes[++i];
  }
  return moved;
}

/**
 * @param {Buffer} bytes
 * @param {'node' | 'browser'} platform
 */
function encode(bytes, platform) {
  return platform === 'node'
    ? bytes.toString('base64')
    : Array.from(withLocalsApart(bytes), (byte) => SPELLINGS[byte]).join('');
}

/**
 * What stands for an imported .wasm file.
 * @param {string} path
 * @param {'node' | 'browser'} platform
 * @returns {import('../../js/engine/engine.js').EmbeddedModule}
 */
export function embedded(path, platform) {
  const bytes = readFileSync(path);
  // The import's name, and its kind, are followed by its flags.
  const flagsAt = bytes.indexOf('memory\x02') + 7;
  return { name: basename(path, '.wasm'), text: encode(bytes, platform), flagsAt };
}
