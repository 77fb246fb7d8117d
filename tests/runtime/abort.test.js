import * as promising from 'segdist';
import * as blocking from 'segdist/sync';
import { bitMismatch, failureOf } from '../support/compare.js';

const { configure, info } = blocking;
const wave = (length) => Float32Array.from({ length }, (_, i) => Math.sin(i));

describe.each([
  [
    'cdist',
    (library, options) =>
      library.cdist(
        { data: wave(4000), shape: [2000, 2] },
        { data: wave(4000), shape: [2000, 2] },
        'l1',
        options,
      ),
  ],
  [
    'gather',
    (library, options) =>
      library.gather({ data: wave(4000), shape: [2, 2000] }, new Int32Array(2000), options),
  ],
])('%s leaves `out` whole or untouched', (_, call) => {
  const whole = call(blocking).data;
  const isUntouched = (out) => out.every((value) => value === -7);

  test('if the abort comes once it has begun to write', async () => {
    const [out, controller] = [new Float32Array(4e6).fill(-7), new AbortController()];
    const watch = () => (out[1] === -7 ? setImmediate(watch) : controller.abort());
    watch();
    await call(promising, { out, signal: controller.signal });
    expect(out.every((value, i) => value === whole[i])).toBe(true);
  });

  test.each([promising, blocking])('if it comes from a report of progress', async (library) => {
    const [out, controller] = [new Float32Array(4e6).fill(-7), new AbortController()];
    const onProgress = (fraction) => fraction > 0.2 && controller.abort();
    const failure = await failureOf(() => call(library, { out, signal: controller.signal, onProgress }));
    expect(failure ? isUntouched(out) : out.every((value, i) => value === whole[i])).toBe(true);
  });
});

describe.each([1, 2])('an awaited call on JS arrays that proves slow, with %d threads', (threads) => {
  const ids = Int32Array.from({ length: 2e6 }, (_, i) => (i * 7919) % 1000);
  const call = (library, x, options) => library.scatter(x, ids, ['mean', 'max', 'logsumexp'], options);
  /** Makes any machine slow, by holding the thread at the first report. */
  const slowly = () => {
    let wait = 40;
    return () => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
      wait = 0;
    };
  };
  beforeAll(() => configure({ threads }));

  test('goes on from a copy, and gives the same bits', async () => {
    const x = wave(ids.length);
    const expected = call(blocking, x);
    const pending = call(promising, x, { onProgress: slowly() });
    expect(info().memory.used).toBeGreaterThan(x.byteLength);
    x.fill(NaN);
    expect(bitMismatch(await pending, expected)).toBeUndefined();
  });

  test('can be aborted', async () => {
    const controller = new AbortController();
    const pending = call(promising, wave(ids.length), { onProgress: slowly(), signal: controller.signal });
    controller.abort(new Error('enough'));
    await expect(pending).rejects.toThrow('enough');
    expect(info().memory.used).toBe(0);
  });

  test('streams to the end if a copy does not fit', async () => {
    const x = wave(ids.length);
    configure({ maxMemory: 8e6 });
    const result = await call(promising, x, { onProgress: slowly() }).finally(() =>
      configure({ maxMemory: Infinity }),
    );
    expect(bitMismatch(result, call(blocking, x))).toBeUndefined();
  });
});
