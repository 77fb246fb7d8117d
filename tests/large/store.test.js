// Sets that fill most of WebAssembly's memory.
import { createReadStream } from 'node:fs';
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { info, knn, loadPointSet, pointSet } from 'segdist';
import { createRandom, filled } from '../support/random.js';

const WIDTH = 1536;

/** Each row is a window on one long array, so all differ and any can be made again. */
function rowsOf(count) {
  const { next } = createRandom(1);
  const values = filled(Float32Array, count + WIDTH, () => next() - 0.5);
  return (i) => values.subarray(i, i + WIDTH);
}

async function fill(storage, count) {
  const row = rowsOf(count);
  const set = await pointSet([], { metric: 'cosine', storage });
  for (let first = 0; first < count; first += 1000) set.add(filled(Array, 1000, (i) => row(first + i)));
  return { set, row };
}

test('a million int8 rows of width 1536 fit', async () => {
  const { set, row } = await fill('int8', 1e6);
  expect(info().memory.used).toBeLessThan(1.6e9);
  expect((await knn(row(987654), set, 1)).indices.toArray()).toEqual([987654]);
  set.dispose();
}, 600000);

test('a set of 3 GB takes more rows, and is saved and loaded in the memory that it has', async () => {
  const { set, row } = await fill('float32', 4e5);
  set.remove(3);
  expect(set.add(row(3))).toBe(4e5);
  const want = await knn([row(3), row(399999)], set, 10);
  const { reserved } = info().memory;
  const folder = await mkdtemp(join(tmpdir(), 'segdist-'));
  try {
    const file = join(folder, 'large.safetensors');
    await writeFile(file, set.save());
    set.dispose();
    expect((await stat(file)).size).toBeGreaterThan(2 ** 31);
    const loaded = await loadPointSet(createReadStream(file));
    expect(await knn([row(3), row(399999)], loaded, 10)).toEqual(want);
    expect(info().memory.reserved - reserved).toBeLessThan(2 ** 24);
    loaded.dispose();
  } finally {
    await rm(folder, { recursive: true });
  }
}, 600000);
