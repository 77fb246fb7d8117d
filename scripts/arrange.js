// Usage: node scripts/arrange.js FILE.wasm
// Names the functions of a module so that, sorted by name, each follows those that it is most like.
// gzip looks back only 32 KiB, and the browser bundle is 5 kB smaller for it.
import { readFileSync, writeFileSync } from 'node:fs';

const [CUSTOM_SECTION, CODE_SECTION, FUNCTION_NAMES] = [0, 10, 1];
const HEADER_BYTES = 8;
const PHRASE_BYTES = 12;
const WINDOW_BYTES = 50000;

/**
 * An unsigned LEB128 number, and the bytes after it.
 * @param {Buffer} bytes
 * @returns {[number, Buffer]}
 */
function readNumber(bytes) {
  const last = bytes.findIndex((byte) => byte < 128);
  const number = bytes.subarray(0, last + 1).reduceRight((sum, byte) => sum * 128 + (byte % 128), 0);
  return [number, bytes.subarray(last + 1)];
}

/** @type {(number: number) => number[]} */
const numberBytes = (number) =>
  number < 128 ? [number] : [128 + (number % 128), ...numberBytes(number >> 7)];
/** @param {Iterable<number> & { length: number }} bytes */
const sized = (bytes) => [...numberBytes(bytes.length), ...bytes];

/**
 * Cuts bytes into parts that each have a tag of `tagBytes`, a size and a body.
 * @param {Buffer} bytes
 * @param {number} tagBytes
 */
function partsOf(bytes, tagBytes) {
  const parts = [];
  while (bytes.length) {
    const [size, rest] = readNumber(bytes.subarray(tagBytes));
    parts.push({ tag: bytes[0], body: rest.subarray(0, size) });
    bytes = rest.subarray(size);
  }
  return parts;
}

/**
 * Takes next, each time, the function with the greatest share of phrases that were lately seen.
 * @param {Buffer[]} bodies
 */
function orderOf(bodies) {
  /** @type {Map<string, { end: number }>} */
  const known = new Map();
  const phrases = bodies.map((body) => {
    // The numbers of locals are embedded apart.
    const text = body.toString('latin1').replace(/([ !"])[^]/g, '$1');
    const own = new Set(Array.from(text, (_, i) => text.slice(i, i + PHRASE_BYTES)));
    return [...own].map((phrase) => {
      const seen = known.get(phrase) ?? { end: -Infinity };
      known.set(phrase, seen);
      return seen;
    });
  });
  const left = [...bodies.keys()];
  /** @type {number[]} */
  const order = [];
  for (let end = 0; left.length;) {
    const likeness = left.map(
      (i) =>
        phrases[i].reduce((sum, phrase) => sum + Math.max(0, WINDOW_BYTES - end + phrase.end), 0) /
        (phrases[i].length + PHRASE_BYTES),
    );
    const [next] = left.splice(likeness.indexOf(Math.max(...likeness)), 1);
    order.push(next);
    end += bodies[next].length;
    for (const phrase of phrases[next]) phrase.end = end;
  }
  return order;
}

const path = process.argv[2];
const bytes = readFileSync(path);
const imported = WebAssembly.Module.imports(new WebAssembly.Module(bytes)).filter(
  ({ kind }) => kind === 'function',
);
const [code] = partsOf(bytes.subarray(HEADER_BYTES), 1).filter(({ tag }) => tag === CODE_SECTION);
const bodies = partsOf(readNumber(code.body)[1], 0).map(({ body }) => body);
const order = orderOf(bodies);
const names = bodies.flatMap((_, i) => [
  ...numberBytes(imported.length + i),
  ...sized(Buffer.from(`f${1e4 + order.indexOf(i)}`)),
]);
const section = [
  ...sized(Buffer.from('name')),
  FUNCTION_NAMES,
  ...sized([...numberBytes(bodies.length), ...names]),
];
writeFileSync(path, Buffer.concat([bytes, Buffer.from([CUSTOM_SECTION, ...sized(section)])]));
