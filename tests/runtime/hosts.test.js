import { runScenario, runScenarioUnder } from '../support/child.js';

const testOnLinux = process.platform === 'linux' ? test : test.skip;
const testOnX64 = process.arch === 'x64' ? test : test.skip;

test.each([
  ['MessageChannel throws', 'throwingChannel'],
  ['some callbacks are dropped', 'droppedCallbacks'],
  ['fake timers are installed', 'fakeTimers'],
])('sliced calls finish where %s', async (_, scenario) => {
  expect(await runScenario('hosts', scenario)).toEqual([true, true]);
});

test('a host without FinalizationRegistry and WeakRef works', async () => {
  expect(await runScenario('hosts', 'noWeakReferences')).toEqual({ total: 40_000, used: 0 });
});

testOnLinux('only as many workers start as a limit on address space has room for', async () => {
  const outcomes = await runScenarioUnder({ kibibytes: 13e6 }, 'hosts', 'manyThreads');
  expect(outcomes).toEqual([true, true, true, true]);
});

testOnLinux('where no memory can be reserved, the error gives the remedy', async () => {
  expect(await runScenarioUnder({ kibibytes: 4e6 }, 'hosts', 'manyThreads')).toMatch(
    /^RangeError: segdist: too little address space .*\(ulimit -v\)/,
  );
});

testOnX64('search is exact on a CPU without AVX, where V8 has miscompiled relaxed SIMD', async () => {
  expect(await runScenarioUnder({ flags: ['--no-enable-avx'] }, 'hosts', 'wrongNeighbours')).toBe(0);
});
