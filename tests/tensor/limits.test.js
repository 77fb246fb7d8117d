import { configure, info, pairedDistances, scatter, sum, tensor } from 'segdist/sync';

const doubled = (leaf, times) => (times ? doubled([leaf, leaf], times - 1) : leaf);
const repeated = (shape) => ({ data: Uint8Array.of(1), shape, stride: shape.map(() => 0), offset: 0 });

afterEach(() => configure({ maxMemory: Infinity }));

test.each([
  ['a stride of 0', repeated([2 ** 20, 2 ** 9])],
  ['a sparse array', new Array(2 ** 32 - 1)],
  ['a sparse array as data', { data: new Array(1e9), shape: [1e9] }],
  ['shared rows', Array(1e5).fill(Array(1e5).fill(1))],
  ['shared rows at every depth', doubled([0, 0], 30)],
  ['shared empty rows', doubled([], 30)],
  ['shared typed rows', Array(1e5).fill(new Float32Array(1e5))],
])('%s that stands for too much is refused with the limit', (_, x) => {
  for (const read of [sum, tensor]) expect(() => read(x)).toThrow(/at most 268435456|limit is 4294967296/);
});

test.each([
  ['a stride of 0', repeated([2e6])],
  ['a sparse array', new Array(2e5)],
  ['shared rows', doubled([0, 0], 17)],
  ['shared typed rows', Array(1000).fill(new Float32Array(1000))],
])('the dense copy of %s counts against maxMemory', (_, x) => {
  configure({ maxMemory: info().memory.used + 1e6 });
  for (const read of [sum, tensor]) expect(() => read(x)).toThrow(/dense copy.*maxMemory/);
});

test("a call's copies count together, and only until it ends", () => {
  const rows = Array(1000).fill(Array(500).fill(1));
  configure({ maxMemory: info().memory.used + 6e6 });
  expect(() => pairedDistances(rows, [...rows])).toThrow(/dense copy of y.*maxMemory/);
  for (let i = 0; i < 3; i++) expect(sum(rows).toArray()).toBe(5e5);
});

test('toArray refuses a shape that would exhaust the heap', () => {
  expect(() => scatter([[]], [2e9]).toArray()).toThrow(/\[2000000001,0\].*limit.*read data/);
  expect(() => tensor([], { shape: [1e4, 1e4, 0] }).toArray()).toThrow(/limit/);
});
