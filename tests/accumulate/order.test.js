// Async calls that overlap.
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { accumulate, accumulator, info } from 'segdist';
import * as blocking from 'segdist/sync';

let used, totals, slow;

beforeEach(async () => {
  used = info().memory.used;
  totals = await accumulator(['first', 'last', 'count']);
  // A Resident this long is not folded before its call returns.
  slow = blocking.upload(new Float32Array(4e6).fill(1));
});

afterEach(() => {
  totals.dispose();
  slow.dispose();
  expect(info().memory.used).toBe(used);
});

const seen = () => Object.values(totals.result().values).map((tensor) => tensor.toArray());

test('calls take effect in the order made, though the later ones finish first', async () => {
  await Promise.all([slow, [2], [3]].map((x) => accumulate(totals, x)));
  expect(seen()).toEqual([1, 3, 4e6 + 2]);
});

test('sync calls queue behind async ones', async () => {
  await accumulate(totals, [5]);
  const running = accumulate(totals, slow);
  blocking.accumulate(totals, [2]);
  totals.merge(totals);
  expect(seen()).toEqual([5, 5, 1]);
  expect(() => blocking.accumulate(totals, [[1]])).toThrow('rows of shape [1]');
  await running;
  expect(seen()).toEqual([5, 5, 4e6 + 3]);
});

test('a call that is aborted has no effect, running or waiting, and the others go on', async () => {
  const [first, third] = [new AbortController(), new AbortController()];
  const calls = [
    accumulate(totals, slow, { signal: first.signal }),
    accumulate(totals, [2]),
    accumulate(totals, [3], { signal: third.signal }),
    accumulate(totals, [4]),
  ];
  third.abort();
  first.abort();
  const outcomes = await Promise.allSettled(calls);
  expect(outcomes.map(({ status }) => status)).toEqual(['rejected', 'fulfilled', 'rejected', 'fulfilled']);
  expect(seen()).toEqual([2, 4, 2]);
});

test('an abort at the last report of progress leaves no effect', async () => {
  const controller = new AbortController();
  const onProgress = (fraction) => fraction === 1 && controller.abort();
  await expect(accumulate(totals, [1], { signal: controller.signal, onProgress })).rejects.toThrow();
  expect(totals.result().keys).toEqual([]);
});

test('inputs may change, and the accumulator be disposed of, once a call has returned', async () => {
  const x = new Float32Array(1e5).fill(7);
  const calls = [accumulate(totals, slow), accumulate(totals, x)];
  x.fill(0);
  await Promise.all(calls);
  expect(seen()).toEqual([1, 7, 4.1e6]);
  const last = accumulate(totals, slow);
  blocking.accumulate(totals, [2]);
  totals.dispose();
  await last;
});
