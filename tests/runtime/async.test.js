import { getEventListeners } from 'node:events';
import * as promising from 'segdist';
import * as blocking from 'segdist/sync';
import { bitMismatch, failureOf } from '../support/compare.js';
import { ENTRIES } from '../support/entries.js';
import { createLongCall, createWorkloads } from '../support/workloads.js';

const { configure, info } = blocking;
const WORKLOADS = Object.entries(createWorkloads());
const longCall = createLongCall(6000);
/** So long that no machine finishes it before the first report of progress. */
const callToAbort = createLongCall(500_000);
const used = () => info().memory.used;

// The results on one thread. These calls also build the orders that graphs keep.
configure({ threads: 1 });
const expected = Object.fromEntries(WORKLOADS.map(([name, call]) => [name, call(blocking)]));
const longResult = longCall(blocking);

describe.each([1, 2, 5])('with %d threads', (threads) => {
  beforeAll(() => configure({ threads }));

  test('info tells the count', () => expect(info().threads).toBe(threads));

  describe.each(ENTRIES)('%s', (_, library) => {
    test.each(WORKLOADS)('%s gives the same bits, and progress that rises to 1', async (name, call) => {
      const told = [];
      const result = await call(library, { onProgress: (fraction) => told.push(fraction) });
      expect(bitMismatch(result, expected[name])).toBeUndefined();
      expect(told).toEqual(told.toSorted((a, b) => a - b));
      expect(told[0]).toBeGreaterThanOrEqual(0);
      expect(told.at(-1)).toBe(1);
    });

    test('a signal that is already aborted stops every call with its reason', async () => {
      const signal = AbortSignal.abort('too late');
      for (const [, call] of WORKLOADS)
        expect(await failureOf(() => call(library, { signal }))).toBe('too late');
    });

    test('an abort midway stops the call, loses no memory, and leaves the next call right', async () => {
      const [before, controller, told] = [used(), new AbortController(), []];
      const onProgress = (fraction) => (told.push(fraction), controller.abort());
      const failure = await failureOf(() => callToAbort(library, { signal: controller.signal, onProgress }));
      expect(failure.name).toBe('AbortError');
      expect(told).toHaveLength(1);
      expect(used()).toBe(before);
      expect(bitMismatch(await longCall(library), longResult)).toBeUndefined();
    });

    test('an error thrown by onProgress ends the call, and loses no memory', async () => {
      const [before, error] = [used(), new Error('from the callback')];
      const onProgress = () => {
        throw error;
      };
      for (const [, call] of WORKLOADS)
        expect(await failureOf(() => call(library, { onProgress }))).toBe(error);
      expect(used()).toBe(before);
    });

    test('onProgress may itself call the library', async () => {
      const [name, call] = WORKLOADS[1];
      const inner = [];
      const result = await longCall(library, {
        onProgress: () => inner.length < 2 && inner.push(call(blocking)),
      });
      expect(bitMismatch([result, inner[0]], [longResult, expected[name]])).toBeUndefined();
    });
  });

  test('the event loop turns during a long call', async () => {
    const order = [];
    const result = longCall(promising).then(() => order.push('result'));
    setImmediate(() => order.push('turn'));
    await result;
    expect(order).toEqual(['turn', 'result']);
  });

  test('calls in flight, with sync calls and aborted ones among them, keep their results', async () => {
    const before = used();
    const controller = new AbortController();
    const aborted = failureOf(() => callToAbort(promising, { signal: controller.signal }));
    const pending = WORKLOADS.map(([, call]) => call(promising));
    controller.abort();
    for (const [name, call] of WORKLOADS) {
      expect(bitMismatch(call(blocking), expected[name])).toBeUndefined();
      await new Promise(setImmediate);
    }
    expect(bitMismatch(await Promise.all(pending), Object.values(expected))).toBeUndefined();
    expect((await aborted).name).toBe('AbortError');
    expect(used()).toBe(before);
  });

  test('a finished call leaves no listener on its signal', async () => {
    const { signal } = new AbortController();
    await Promise.all(WORKLOADS.map(([, call]) => call(promising, { signal })));
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  test('calls that wait for one order of a graph go on when the call that builds it is aborted', async () => {
    const ids = new Int32Array(600_000).map((_, i) => i % 3);
    const g = blocking.graph({ size: 3, source: ids, target: ids });
    const controller = new AbortController();
    const send = (library, options) => library.propagate(g, 'sum', { ...options, value: [1, 2, 3] });
    const first = failureOf(() => send(promising, { signal: controller.signal }));
    const others = [send(promising), send(promising)];
    controller.abort('stop');
    expect(await first).toBe('stop');
    for (const result of [send(blocking), ...others])
      expect((await result).toArray()).toEqual([2e5, 4e5, 6e5]);
    g.dispose();
  });
});

test('the thread count may change while calls run', async () => {
  const pending = [longCall(promising), longCall(promising)];
  for (const threads of [1, 4, 2, 1, 3]) {
    configure({ threads });
    await new Promise(setImmediate);
  }
  expect(bitMismatch(await Promise.all(pending), [longResult, longResult])).toBeUndefined();
});
