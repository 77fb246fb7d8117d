/**
 * jsdom has no TextDecoder or TextEncoder, and its typed arrays are of another realm than Node's buffers.
 * @jest-environment jsdom
 */
import { TextDecoder, TextEncoder } from 'node:util';
import { accumulate, accumulator, factorize } from 'segdist/sync';

const WORDS = ['Oslo', 'São Paulo, the city 😀', null, 'Oslo'];

/** Flechette needs the two classes as it loads, so they are lent to it. */
async function arrowStrings() {
  Object.assign(globalThis, { TextDecoder, TextEncoder });
  try {
    const { columnFromArray, utf8 } = await import('@uwdata/flechette');
    return columnFromArray(WORDS, utf8());
  } finally {
    delete globalThis.TextDecoder;
    delete globalThis.TextEncoder;
  }
}

test('keys of every form are numbered', async () => {
  const { index, keys } = factorize({
    list: WORDS,
    arrow: await arrowStrings(),
    dates: [5, 6, 7, 5].map((time) => new Date(time)),
    bytes: Buffer.from([1, 1, 1, 1]),
  });
  expect(index.toArray()).toEqual([0, 1, 2, 0]);
  expect([keys.list, keys.arrow]).toEqual([WORDS.slice(0, 3), WORDS.slice(0, 3)]);
});

test('an accumulator is saved and merged', () => {
  const totals = accumulator('sum');
  accumulate(totals, [1, 2, 3, 4], { keys: WORDS });
  totals.merge(Buffer.from(totals.save()));
  const { keys, values } = totals.result();
  expect([keys, values.toArray()]).toEqual([WORDS.slice(0, 3), [10, 4, 6]]);
  totals.dispose();
});
