// Wasm memory never shrinks, so each test measures it in a new process.
import { runScenario } from '../support/child.js';

const MIB = 2 ** 20;
const STREAMED = { sum: 7, scatter: [3, 4], segment: [1, 4], gather: [2, 4] };
const testOnNode24 = Number.parseInt(process.versions.node) >= 24 ? test : test.skip;

test('reducing 1 GiB grows wasm memory by at most 32 MiB', async () => {
  const { result, growth } = await runScenario('memory', 'stream', 1);
  expect(result).toEqual(STREAMED);
  expect(growth).toBeLessThanOrEqual(32 * MIB);
});

testOnNode24('a 5 GiB input works, in as little memory (Node 24 and later)', async () => {
  const { result, growth } = await runScenario('memory', 'stream', 5);
  expect(result).toEqual(STREAMED);
  expect(growth).toBeLessThanOrEqual(32 * MIB);
});

test.each([
  ['with no outer axis', [[3, 4]]],
  [
    'across an outer axis',
    [
      [1, 0],
      [2, 4],
    ],
  ],
])('ids are streamed as the values are, %s', async (_, sums) => {
  const { result, growth } = await runScenario('memory', 'streamIds', sums.length);
  expect(result).toEqual(sums);
  expect(growth).toBeLessThanOrEqual(32 * MIB);
});

test('propagate over 10 million edges of width 64 takes memory for nodes and edge lists only', async () => {
  const [nodes, edges] = [100_000, 10_000_000];
  const { right, reserved } = await runScenario('memory', 'propagateWithoutMessages', nodes, edges);
  expect(right).toBe(true);
  expect(reserved).toBeLessThanOrEqual(2 * nodes * 64 * 4 + 5 * edges * 4 + 32 * MIB);
});

test('addresses above 2 GiB work', async () => {
  expect(await runScenario('memory', 'aboveTwoGibibytes')).toEqual({
    faults: [],
    sum: 7,
    lastOfBallast: 4,
    badId: 'scatter: index[8999] is 7, but size is 5',
  });
});

test.each([
  ['maxMemory', 64 * MIB],
  ['WebAssembly', null],
])('a job past what %s allows is refused with both sizes, before memory grows', async (limit, maxMemory) => {
  const { refused, leaked, streamed } = await runScenario('memory', 'refusals', maxMemory);
  for (const [verb, { error, growth }] of Object.entries(refused)) {
    expect(error).toMatch(new RegExp(`^RangeError: ${verb}: needs .*\\d+ bytes.* ${limit} allows \\d+`));
    const [needed, allowed] = error.match(/\d+/g).map(Number);
    expect(needed).toBeGreaterThan(allowed);
    expect(allowed).toBeLessThanOrEqual(maxMemory ?? 2 ** 32);
    expect(growth).toBeLessThanOrEqual(MIB);
  }
  expect({ leaked, streamed }).toEqual({ leaked: 0, streamed: 7 });
});

test('the garbage collector frees handles that nothing refers to, and no others', async () => {
  const { held, left, sums } = await runScenario('memory', 'collectGarbage');
  expect(held).toBeGreaterThan(16 * MIB);
  expect({ left, sums }).toEqual({ left: 0, sums: [2 ** 22, 10_000] });
});

test.each([null, 200 * MIB])('dropped handles are freed in time, under a maxMemory of %s', async (limit) => {
  expect(await runScenario('memory', 'dropHandles', limit)).toBeLessThan(limit ?? 1024 * MIB);
});
