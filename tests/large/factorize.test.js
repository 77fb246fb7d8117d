import { factorize } from 'segdist/sync';
import { filled } from '../support/random.js';

const COUNT = 2 ** 24 + 1000;

test.each([
  ['floats', () => filled(Float64Array, COUNT + 1, (i) => (i % COUNT) / 3)],
  ['multiples of 2^32', () => filled(BigInt64Array, COUNT + 1, (i) => BigInt(i % COUNT) << 32n)],
  ['plain numbers', () => Array.from(filled(Int32Array, COUNT + 1, (i) => (i % COUNT) * 64))],
])('more distinct %s than a Map holds are numbered', (_, make) => {
  const given = make();
  const { index, keys } = factorize(given);
  expect(keys.length).toBe(COUNT);
  expect(index.data.findIndex((id, i) => id !== i % COUNT || keys[id] !== given[i])).toBe(-1);
});
