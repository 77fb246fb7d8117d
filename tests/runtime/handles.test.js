import * as promising from 'segdist';
import * as blocking from 'segdist/sync';
import { bitMismatch, failureOf, mismatch } from '../support/compare.js';
import { ENTRIES, withHandles } from '../support/entries.js';
import { createRandom, filled } from '../support/random.js';
import { randomValues } from '../support/samples.js';
import { DTYPES, numbersOf, readAs, tensorOf } from '../support/tensors.js';

const used = () => blocking.info().memory.used;
const ROWS = 100_000;
const x = tensorOf('float32', [ROWS, 16], (i) => i % 13);
const ids = filled(Int32Array, ROWS, (i) => (i * 7) % 1000);
const spec = { size: ROWS, source: ids.toReversed(), target: ids };

/** How each kind is made, and a call that is long enough to outlast its return. */
const HANDLES = [
  ['Resident', (library) => library.upload(x), (library, handle) => library.scatter(handle, ids, 'median')],
  ['Groups', (library) => library.groups(ids), (library, handle) => library.scatter(x, handle, 'median')],
  [
    'Graph',
    (library) => library.graph(spec),
    (library, handle) => library.propagate(handle, 'std', { value: x }),
  ],
];

describe.each(HANDLES)('a %s', (_, make, use) => {
  test('works with both entry points, whichever made it', () =>
    withHandles(async (hold) => {
      const [first, second] = [hold(await make(promising)), hold(make(blocking))];
      expect(bitMismatch(use(blocking, first), await use(promising, second))).toBeUndefined();
    }));

  test.each([
    ['dispose', 'dispose'],
    ['Symbol.dispose', Symbol.dispose ?? Symbol.for('Symbol.dispose')],
  ])('is freed by %s, which may be repeated', (_, method) => {
    const before = used();
    const handle = make(blocking);
    use(blocking, handle);
    expect(used()).toBeGreaterThan(before);
    handle[method]();
    handle[method]();
    expect(used()).toBe(before);
  });

  test.each(ENTRIES)('is a TypeError in %s once disposed', async (_, library) => {
    const handle = make(blocking);
    handle.dispose();
    expect(`${await failureOf(() => use(library, handle))}`).toMatch(
      /^TypeError: \w+: \w+ has been disposed/,
    );
  });

  test('is kept alive by a call already made', async () => {
    const before = used();
    const expected = await withHandles((hold) => use(blocking, hold(make(blocking))));
    const handle = make(blocking);
    const pending = use(promising, handle);
    handle.dispose();
    // This would overwrite the handle's memory, had it been freed.
    blocking.upload(new Int32Array(x.data.length).fill(-1)).dispose();
    expect(bitMismatch(await pending, expected)).toBeUndefined();
    expect(used()).toBe(before);
  });
});

test.each(DTYPES)('a Resident of %s downloads as it is read', (dtype) =>
  withHandles((hold) => {
    const values = randomValues(createRandom(9), dtype, [3001, 3]);
    const resident = hold(blocking.upload(values));
    const layout = { dtype: readAs(dtype), shape: [3001, 3] };
    resident.download().data.fill(0);
    expect(resident).toMatchObject(layout);
    expect(mismatch(resident.download(), { ...layout, data: numbersOf(values) })).toBeUndefined();
  }),
);

test('a disposed Resident cannot be downloaded', async () => {
  const resident = blocking.upload([1]);
  resident.dispose();
  expect((await failureOf(() => resident.download())).name).toBe('TypeError');
});

test('what is made from a Resident outlives it', () =>
  withHandles((hold) => {
    const resident = blocking.upload([1, 2]);
    const copy = hold(blocking.upload(resident));
    const g = hold(blocking.graph({ nodeSets: { n: { size: 2, features: { h: resident } } } }));
    resident.dispose();
    hold(blocking.upload([7, 7]));
    expect(copy.download().toArray()).toEqual([1, 2]);
    expect(blocking.pool(g, 'context', 'sum', { nodeSet: 'n', feature: 'h' }).toArray()).toEqual([3]);
  }));

describe.each(ENTRIES)('%s', (_, library) => {
  const CALLS = Object.entries({
    reduce: (g, options) => library.reduce(x, 'argmax', { ...options, axis: 1 }),
    scatter: (g, options) => library.scatter(x, ids, 'mean|max', options),
    segment: (g, options) => library.segment(x, [0, 0, 9], 'sum', options),
    scatterSoftmax: (g, options) => library.scatterSoftmax(x, ids, options),
    gather: (g, options) => library.gather(x, ids, options),
    pool: (g, options) => library.pool(g, 'target', 'min', { ...options, value: x }),
    broadcast: (g, options) => library.broadcast(g, 'source', { ...options, value: x }),
    graphSoftmax: (g, options) => library.graphSoftmax(g, 'target', { ...options, value: x }),
    propagate: (g, options) => library.propagate(g, 'sum', { ...options, value: x }),
  });

  test.each(CALLS)('%s fills out and nothing around it, or keeps its result resident', (_, call) =>
    withHandles(async (hold) => {
      const g = hold(blocking.graph(spec));
      const expected = await call(g);
      const surround = new expected.data.constructor(expected.data.length + 2).fill(-7);
      const out = surround.subarray(1, -1);
      const result = await call(g, { out });
      expect(result.data === out).toBe(true);
      expect([surround[0], surround.at(-1)]).toEqual([-7, -7]);
      const kept = hold(await call(g, { keep: true }));
      expect(bitMismatch([result, kept.download()], [expected, expected])).toBeUndefined();
    }),
  );

  test('kept results feed later calls, and are freed one by one', async () => {
    const before = used();
    const { argmax, max } = await library.scatter([3, 9, 4], [0, 0, 1], ['argmax', 'max'], { keep: true });
    max.dispose();
    expect((await library.gather([10, 20, 30], argmax)).toArray()).toEqual([20, 30]);
    argmax.dispose();
    expect(used()).toBe(before);
  });

  test('out may share a buffer with an input that it does not overlap', async () => {
    const data = Float32Array.of(1, 2, 0);
    await library.sum(data.subarray(0, 2), { out: data.subarray(2) });
    expect([...data]).toEqual([1, 2, 3]);
  });
});
