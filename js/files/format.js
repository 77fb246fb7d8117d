// What the reader and the writer agree on. docs/reference/files.md describes the format.
import { buffer } from '../engine/engine.js';

/**
 * @import { Dtype } from '../tensor/dtypes.js'
 * @typedef {{ name: string, version: number }} Format a kind of file, and its newest version
 * @typedef {ArrayBufferView | { at: number, bytes: number }} Piece bytes in a JS array or in wasm memory
 */

/** The data has a checksum for each block of this size, so that none is used before it is verified. */
export const BLOCK_BYTES = 1 << 20;
/** A file begins with the length of its header, in this many bytes. */
export const LENGTH_BYTES = 8;
/** The header of every file begins so. */
export const SIGNATURE = '{"__metadata__":{"format":"segdist.';

/**
 * The name that safetensors has for a real dtype, as in F32 or U8.
 * @param {Dtype} dtype
 */
export function storedName({ name, bytes }) {
  return name[0].toUpperCase() + 8 * bytes;
}

/** @param {Piece} piece */
export function lengthOf(piece) {
  return ArrayBuffer.isView(piece) ? piece.byteLength : piece.bytes;
}

/**
 * A view of some bytes of a piece. It lasts only until wasm memory grows.
 * @param {Piece} piece
 */
export function bytesOf(piece, first = 0, count = lengthOf(piece)) {
  return ArrayBuffer.isView(piece)
    ? new Uint8Array(piece.buffer, piece.byteOffset + first, count)
    : new Uint8Array(buffer, piece.at + first, count);
}
