// The reader and the writer that all saved files share, as a PointSet uses them.
import { Blob } from 'node:buffer';
import { Readable } from 'node:stream';
import { describe, expect, test } from '@jest/globals';
import { loadPointSet } from 'segdist';
import * as blocking from 'segdist/sync';
import { failureOf } from '../support/compare.js';
import { forSeeds } from '../support/property.js';
import { createRandom, filled } from '../support/random.js';
import { chunksOf, forge, parse, xxh64 } from './support.js';

function saved(ids, width) {
  const data = filled(Float32Array, ids.length * width, createRandom(1).normal);
  const set = blocking.pointSet({ data, shape: [ids.length, width] }, { ids });
  const bytes = Buffer.concat([...set.save()]);
  set.dispose();
  return { ids, data, bytes };
}

const SMALL = saved(['plain', '日本語', '🙂', '\udc00', '\n"\\]}}', '\0', ''], 3);
// Its ids and its rows each cross from one block into the next.
const LARGE = saved(
  filled(Array, 5000, (i) => `${'é'.repeat(40)}${i}`),
  70,
);

function expectContents(set, { ids, data }) {
  expect([...set.ids()]).toEqual(ids);
  expect(Buffer.from(set.get(ids).data.buffer).equals(Buffer.from(data.buffer))).toBe(true);
  set.dispose();
}

async function* streamOf(chunks) {
  yield* chunks;
}

function* reusing(chunks) {
  const buffer = new Uint8Array(chunks[0].length + 1);
  for (const chunk of chunks) {
    buffer.set(chunk, 1);
    yield buffer.subarray(1, 1 + chunk.length);
    yield new ArrayBuffer(0);
  }
}

/** What is wrong with a file, in the words of its error. */
async function verdictOn(source) {
  const error = await failureOf(() => loadPointSet(source));
  return (
    /^loadPointSet: source is (foreign|from a newer segdist|cut short|damaged): /.exec(error?.message)?.[1] ??
    error
  );
}

test('the checksums are the documented ones', () => {
  // A test vector of xxHash.
  expect(xxh64(Buffer.from('Nobody inspects the spammish repetition'), 0n)).toBe(0xfbcea83c8a378bf1n);
  const tails = Array.from({ length: 40 }, (_, length) => saved(['x'.repeat(length)], 1));
  for (const { bytes } of [...tails, LARGE]) expect(forge(bytes, () => {}).equals(bytes)).toBe(true);
});

test('each tensor starts at a multiple of the size of its elements', () => {
  const { __metadata__: _, ...tensors } = parse(SMALL.bytes).header;
  expect(SMALL.bytes.readUInt32LE(0) % 8).toBe(0);
  for (const { dtype, data_offsets: offsets } of Object.values(tensors)) {
    expect(offsets[0] % (dtype.slice(1) / 8)).toBe(0);
  }
});

describe.each([
  ['a small file', SMALL, 1],
  ['a large file', LARGE, 70_001],
])('%s', (_, file, size) => {
  const chunks = chunksOf(file.bytes, size);

  test.each([
    ['an ArrayBuffer', () => new Uint8Array(file.bytes).buffer],
    ['an array of chunks', () => chunks],
    ['chunks in one reused buffer', () => reusing(chunks)],
  ])('loads from %s', (_, source) => expectContents(blocking.loadPointSet(source()), file));

  test.each([
    ['a Blob', () => new Blob(chunks)],
    ['an async generator', () => streamOf(chunks)],
    ["Node's stream", () => Readable.from(chunks)],
  ])('loads from %s, in an async call only', async (_, source) => {
    expectContents(await loadPointSet(source()), file);
    expect(() => blocking.loadPointSet(source())).toThrow('only an async call can read');
  });
});

test('a file that ends at any byte is cut short', async () => {
  for (let length = 0; length < SMALL.bytes.length; length++) {
    const start = SMALL.bytes.subarray(0, length);
    expect(await verdictOn(length % 2 ? start : streamOf([start]))).toBe('cut short');
  }
});

test('a file with any byte changed, or one added, is damaged', async () => {
  const version = SMALL.bytes.indexOf('"version":"') + 11;
  for (let at = 0; at < SMALL.bytes.length; at++) {
    const bytes = Buffer.from(SMALL.bytes);
    bytes[at] ^= at === version ? 0x40 : 1 << (at % 8);
    expect([at, await verdictOn(bytes)]).toEqual([at, 'damaged']);
  }
  expect(await verdictOn([SMALL.bytes, new Uint8Array(1)])).toBe('damaged');
  expect(await verdictOn(streamOf([SMALL.bytes, new Uint8Array(1)]))).toBe('damaged');
  expect(await verdictOn(LARGE.bytes.map((byte, at) => (at === 1.5e6 ? ~byte : byte)))).toBe('damaged');
});

test('other files are foreign, and later versions newer', async () => {
  const otherKind = forge(SMALL.bytes, ({ header }) => (header.__metadata__.format = 'segdist.Accumulator'));
  const plain = forge(SMALL.bytes, ({ header }) => delete header.__metadata__);
  for (const bytes of [otherKind, plain, Buffer.from('id,x\n'), Buffer.alloc(500), Buffer.alloc(500, 255)]) {
    expect(await verdictOn(bytes)).toBe('foreign');
  }
  const newer = forge(SMALL.bytes, ({ header }) => (header.__metadata__.version = '12'));
  expect(await verdictOn(newer)).toBe('from a newer segdist');
});

test('random splices of a file are refused, and leak nothing', async () => {
  const { used } = blocking.info().memory;
  await forSeeds(500, async (random) => {
    const at = random.int(0, SMALL.bytes.length - 1);
    const noise = filled(Uint8Array, random.int(1, 20), () => random.int(128, 255));
    const parts = [SMALL.bytes.subarray(0, at), noise, SMALL.bytes.subarray(at + random.int(0, 20))];
    expect(await verdictOn(random.chance(0.5) ? parts : streamOf(parts))).toEqual(expect.any(String));
  });
  expect(blocking.info().memory.used).toBe(used);
});

test.each([
  ['a path', 'points.safetensors', "source is 'points.safetensors', but must be bytes"],
  ['nothing', undefined, 'source is undefined'],
  ['numbers', [1, 2], 'a chunk of source is 1, but must be bytes'],
  ['text', streamOf(['text']), "a chunk of source is 'text'"],
])('%s is no source', (_, source, message) => expect(loadPointSet(source)).rejects.toThrow(message));

test("a stream's own error is passed on", async () => {
  async function* broken() {
    yield SMALL.bytes.subarray(0, 200);
    throw new Error('the disk is gone');
  }
  await expect(loadPointSet(broken())).rejects.toThrow('the disk is gone');
});

test('a stream is closed when its file is refused, and an abort does not wait for it', async () => {
  const stream = Readable.from([Buffer.alloc(500), Buffer.alloc(500)]);
  expect(await verdictOn(stream)).toBe('foreign');
  await new Promise(setImmediate);
  expect(stream.destroyed).toBe(true);

  const controller = new AbortController();
  const loading = loadPointSet(new Readable({ read() {} }), { signal: controller.signal });
  controller.abort('enough');
  await expect(loading).rejects.toBe('enough');
});
