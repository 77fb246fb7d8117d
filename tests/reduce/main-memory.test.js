// Resident arrays too large for the cache are read in longer blocks, and from several places at once.
import { reduce, segment, upload } from 'segdist/sync';
import { bitMismatch, mismatch } from '../support/compare.js';
import { withHandles } from '../support/entries.js';
import { createRandom } from '../support/random.js';
import * as reference from '../support/reference.js';
import { randomOffsets } from '../support/samples.js';
import { tensorOf } from '../support/tensors.js';
import { withThreads } from '../support/threads.js';

describe.each([
  ['float32', 700001, 3],
  ['float32', 300007, 7],
  ['float32', 65537, 33],
  ['float32', 32769, 71],
  ['float64', 40000, 29],
  ['float32', 260, 8192],
  ['float32', 260, 8193],
  ['float32', 130, 16385],
  ['float64', 110, 10001],
])('a resident array of %s, %i by %i, too large for the cache,', (dtype, rows, width) => {
  const x = tensorOf(dtype, [rows, width], (i) => (i % 100003 ? i % 7 : NaN));

  test.each([['sum'], ['min'], [['sum', 'max', 'argmin']]])('gives the same %s as a streamed one', (ops) =>
    withHandles((hold) => {
      const resident = hold(upload(x));
      expect(mismatch(reduce(resident, ops, { axis: 0 }), reduce(x, ops, { axis: 0 }))).toBeUndefined();
      for (const longest of [4, 30, 400, 20000]) {
        const offsets = randomOffsets(createRandom(longest), rows, longest);
        expect(mismatch(segment(resident, offsets, ops), segment(x, offsets, ops))).toBeUndefined();
      }
    }),
  );
});

/** What a column may hold, by row. */
const COLUMNS = [
  (random) => random.normal(),
  (random) => 1e4 + random.normal(),
  () => 0.1,
  (random, row) => (row ? random.normal() : 1e5),
  (random, row) => row,
  (random, row) => (row === 77 ? NaN : 1),
];

test.each([
  ['float32', 131075, 16],
  ['float32', 78013, 27],
  ['float32', 16007, 134],
  ['float32', 1031, 2049],
  ['float64', 56003, 19],
  ['float64', 3001, 351],
])('the long columns of a resident array of %s, %i by %i, keep their bounds', (dtype, rows, width) =>
  withHandles(async (hold) => {
    const random = createRandom(width);
    const x = tensorOf(dtype, [rows, width], (i) =>
      COLUMNS[(i % width) % COLUMNS.length](random, (i / width) | 0),
    );
    const resident = hold(upload(x));
    const expected = reference.reduce(x, ['mean', 'var', 'min'], { axis: 0 });
    for (const ops of [['mean'], ['var'], ['min'], ['mean', 'var'], ['var', 'min']]) {
      const run = () => reduce(resident, ops, { axis: 0 });
      const result = await withThreads(1, run);
      expect(mismatch(result, Object.fromEntries(ops.map((op) => [op, expected[op]])))).toBeUndefined();
      expect(bitMismatch(await withThreads(2, run), result)).toBeUndefined();
    }
  }),
);

test.each(['sum', 'max', 'var'])('a product that underflows on the way is right beside a %s', (other) =>
  withHandles((hold) => {
    const factors = [2 ** -600, 2 ** -600, 2 ** 600, 2 ** 600];
    const x = tensorOf('float64', [65536, 16], (i) => factors[i >> 4] ?? 1);
    const { prod } = reduce(hold(upload(x)), [other, 'prod'], { axis: 0 });
    expect(new Set(prod.data)).toEqual(new Set([1]));
  }),
);
