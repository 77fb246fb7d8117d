// Saved files taken apart and put together by docs/reference/files.md alone, without the library.
import { Buffer } from 'node:buffer';

const [P1, P2, P3, P4, P5] = [
  0x9e3779b185ebca87n,
  0xc2b2ae3d27d4eb4fn,
  0x165667b19e3779f9n,
  0x85ebca77c2b2ae63n,
  0x27d4eb2f165667c5n,
];
const { asUintN } = BigInt;
const wrap = (x) => asUintN(64, x);
const rotate = (x, bits) => wrap(x << bits) | (wrap(x) >> (64n - bits));
const mix = (lane, word) => wrap(rotate(lane + word * P2, 31n) * P1);

export function xxh64(bytes, seed) {
  let at = 0;
  let hash = seed + P5;
  if (bytes.length >= 32) {
    let lanes = [seed + P1 + P2, seed + P2, seed, seed - P1];
    for (; at + 32 <= bytes.length; at += 32) {
      lanes = lanes.map((lane, i) => mix(lane, bytes.readBigUInt64LE(at + 8 * i)));
    }
    hash = [1n, 7n, 12n, 18n].reduce((sum, bits, i) => sum + rotate(lanes[i], bits), 0n);
    for (const lane of lanes) hash = (hash ^ mix(0n, lane)) * P1 + P4;
  }
  hash += BigInt(bytes.length);
  for (; at + 8 <= bytes.length; at += 8)
    hash = rotate(hash ^ mix(0n, bytes.readBigUInt64LE(at)), 27n) * P1 + P4;
  for (; at + 4 <= bytes.length; at += 4)
    hash = rotate(hash ^ (BigInt(bytes.readUInt32LE(at)) * P1), 23n) * P2 + P3;
  for (; at < bytes.length; at++) hash = rotate(hash ^ (BigInt(bytes[at]) * P5), 11n) * P1;
  hash = wrap(hash);
  hash = wrap((hash ^ (hash >> 33n)) * P2);
  hash = wrap((hash ^ (hash >> 29n)) * P3);
  return hash ^ (hash >> 32n);
}

/** Views of `size` bytes each. */
export function chunksOf(bytes, size) {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) =>
    bytes.subarray(i * size, (i + 1) * size),
  );
}

function checksum(bytes) {
  const hash = chunksOf(bytes, 2 ** 16).reduce((seed, window) => xxh64(window, seed), 0n);
  return hash.toString(16).padStart(16, '0');
}

/** A file's header as an object, and a copy of its data as a Buffer. */
export function parse(file) {
  const bytes = Buffer.from(file);
  const end = 8 + bytes.readUInt32LE(0);
  return { header: JSON.parse(bytes.subarray(8, end).toString()), data: bytes.subarray(end) };
}

/** A file with the right checksums for whatever `edit({ header, data })` does to those two. */
export function forge(file, edit) {
  const parts = parse(file);
  edit(parts);
  const { header, data } = parts;
  const blank = '0'.repeat(16);
  const checksums = chunksOf(data, 2 ** 20)
    .map(checksum)
    .join('');
  header.__metadata__ = { ...header.__metadata__, header_checksum: blank, checksums };
  const json = JSON.stringify(header);
  const text = json.padEnd(Math.ceil(json.length / 8) * 8);
  const length = Buffer.alloc(8);
  length.writeUInt32LE(text.length);
  return Buffer.concat([length, Buffer.from(text.replace(blank, checksum(Buffer.from(text)))), data]);
}

/** Replaces a list's text, within an edit, and moves the tensors after it. */
export function replaceList(parts, name, text) {
  const { header, data } = parts;
  const [begin, end] = header[name].data_offsets;
  const shift = text.length - (end - begin);
  for (const { data_offsets: offsets } of Object.values(header)) {
    if (offsets?.[0] >= end) offsets.splice(0, 2, offsets[0] + shift, offsets[1] + shift);
  }
  header[name] = { dtype: 'U8', shape: [text.length], data_offsets: [begin, end + shift] };
  parts.data = Buffer.concat([data.subarray(0, begin), Buffer.from(text), data.subarray(end)]);
}
