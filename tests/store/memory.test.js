// A set's memory follows its rows, and a change never needs room for a second copy of them.
import { configure, info, knn, loadPointSet, pointSet } from 'segdist/sync';
import { createRandom, filled } from '../support/random.js';

const random = createRandom(1);
const data = filled(Float32Array, 128 * 20000, random.next);
const rowsOf = (count, width = 128) => ({ data: data.subarray(0, count * width), shape: [count, width] });
const used = () => info().memory.used;

afterEach(() => configure({ maxMemory: Infinity }));

describe.each([
  ['float32', 1.4],
  ['float16', 0.9],
  ['int8', 0.4],
])('in %s', (storage, most) => {
  test.each(['cosine', 'cityblock'])(`a set for %s takes at most ${most} of its float32 rows`, (metric) => {
    const set = pointSet([], { metric, storage });
    for (const count of [2000, ...Array(300).fill(1), 9000, ...Array(50).fill(70)]) {
      set.add(rowsOf(count));
      expect(used() / (set.size * 512)).toBeLessThan(most);
    }
    set.dispose();
  });
});

test('memory follows the rows present under churn, and when most are removed', () => {
  const set = pointSet(rowsOf(4000));
  const full = used();
  const present = set.ids();
  for (let i = 0; i < 12000; i++) {
    const at = random.int(0, 3999);
    set.remove(present[at]);
    present[at] = set.add(rowsOf(1));
  }
  expect(used()).toBeLessThan(1.1 * full);
  set.remove(present.slice(40));
  expect(used()).toBeLessThan(full / 30);
  set.dispose();
  expect(used()).toBe(0);
});

test('rows that are added between searches end up in few blocks', () => {
  const set = pointSet([]);
  for (let i = 0; i < 3000; i++) {
    const rows = { data: data.subarray(30 * i, 30 * i + 30), shape: [10, 3] };
    set.add(rows);
    knn(rows, set, 1);
  }
  // A change during a save copies one block, which shows its size.
  const [saved, before] = [set.save(), used()];
  set.remove(15000);
  expect(used() - before).toBeGreaterThan(1e5);
  for (const handle of [saved, set]) handle.dispose();
});

test('a set grows to the limit, loses nothing there, and can still be saved and changed', () => {
  const set = pointSet(rowsOf(15000));
  configure({ maxMemory: 12e6 });
  expect(() => set.add(rowsOf(5000))).toThrow('maxMemory');
  expect(set.size).toBe(15000);
  expect(() => {
    for (;;) set.add(rowsOf(10));
  }).toThrow('maxMemory');
  expect(used()).toBeGreaterThan(10.4e6);
  const [chunks, { size }] = [[...set.save()], set];
  expect(set.remove(set.ids().slice(1, 2001))).toBe(2000);
  set.upsert(rowsOf(1), 5000);
  expect(knn(rowsOf(1), set, 2).indices.toArray()).toEqual([[0, 5000]]);
  set.dispose();
  const loaded = loadPointSet(chunks);
  expect(loaded.size).toBe(size);
  loaded.dispose();
});

test('a save that is not read keeps only the blocks that change, until it is disposed of', () => {
  const set = pointSet(rowsOf(20000));
  const full = used();
  const saved = set.save();
  set.remove(0);
  expect(used() - full).toBeLessThan(2.2e6);
  set.dispose();
  saved.dispose();
  expect(used()).toBe(0);
  expect(() => [...saved]).toThrow('disposed');
});
