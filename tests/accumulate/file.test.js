import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { accumulate, accumulator, info } from 'segdist/sync';
import { forge, parse, replaceList } from '../files/support.js';
import { withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';

/** Saved by version 1 of the format, from the rows of `sampleTotals`. Every later release must open it. */
const SAMPLE = readFileSync(new URL('version-1.safetensors', import.meta.url));
const REDUCERS = ['count', 'sum', 'var', 'max', 'min', 'prod', 'logsumexp', 'first', 'last'];
const OPTIONS = { skipNaN: true, correction: 1, empty: NaN };
const KEYS = { city: ['Łódź', '\ud800', null], when: [new Date(5), 2n ** 63n, -Infinity] };

const newTotals = () => accumulator(REDUCERS, OPTIONS);

function sampleTotals() {
  const totals = newTotals();
  accumulate(totals, [2, 5, null], { keys: KEYS });
  accumulate(totals, [8, 5, null], { keys: KEYS });
  return totals;
}

test.each([
  ['the committed file', () => SAMPLE],
  ['a new file', (hold) => hold(sampleTotals()).save()],
])('%s gives its keys and results', (_, bytes) =>
  withHandles((hold) => {
    const totals = hold(newTotals());
    totals.merge(bytes(hold));
    const { keys, values } = totals.result();
    expect(keys).toEqual(KEYS);
    const [first, second, third] = [0, 1, 2].map((group) => REDUCERS.map((name) => values[name].data[group]));
    expect(first).toEqual([
      2,
      10,
      18,
      8,
      2,
      16,
      expect.closeTo(Math.log(Math.E ** 2 + Math.E ** 8), 12),
      2,
      8,
    ]);
    expect(second).toEqual([2, 10, 0, 5, 5, 25, expect.closeTo(5 + Math.LN2, 12), 5, 5]);
    expect(third).toEqual([0, ...Array(8).fill(NaN)]);
  }),
);

test('an empty accumulator, and one without keys, can be saved', () =>
  withHandles((hold) => {
    const [from, into] = [hold(accumulator()), hold(accumulator())];
    into.merge(from.save());
    accumulate(from, [Float32Array.of(1, 2)]);
    into.merge(from.save().buffer);
    expect(into.result()).toEqual(from.result());
    expect(into.result()).toMatchObject({ keys: undefined, values: { shape: [2], dtype: 'float32' } });
  }));

test('a symbol cannot be saved, and JSON points to save', () =>
  withHandles((hold) => {
    const totals = hold(accumulator());
    accumulate(totals, [1], { keys: [Symbol('shop')] });
    expect(() => totals.save()).toThrow('the key Symbol(shop) is a symbol');
    expect(() => JSON.stringify(totals)).toThrow('save()');
  }));

const listing = (text) => (parts) => replaceList(parts, 'keys.0', text);
const stating = (metadata) => (parts) => Object.assign(parts.header.__metadata__, metadata);

test.each([
  ['a key is of no known kind', listing('["a","b",{"bigint":"x"}]')],
  ['a key is repeated', (parts) => [listing('[7,7,1]')(parts), replaceList(parts, 'keys.1', '[1,1,1]')]],
  ['it does not have a key for each group', listing('["a"]')],
  ['keys.0 is not a JSON array', listing('["a",')],
  ['its keys are of no known form', stating({ keys: 'false' })],
  ['its values are of no known dtype', stating({ dtype: '"complex64"' })],
  ['summaries has the wrong dtype or shape', stating({ row_shape: '[1000000000]' })],
])('a file with good checksums is refused where %s', (why, edit) =>
  withHandles((hold) =>
    expect(() => hold(newTotals()).merge(forge(SAMPLE, edit))).toThrow(`damaged: ${why}`),
  ),
);

test('no forged file crashes, hangs or leaks', async () => {
  const ODD = [null, true, -1, 0, 0.5, 3, 2 ** 32, 1e300, '', 'F64', [], [0], [-1], [3, 0], [2 ** 40, 0], {}];
  const { header } = parse(SAMPLE);
  const { used } = info().memory;
  await forSeeds(300, (random) =>
    withHandles((hold) => {
      const bytes = forge(SAMPLE, (parts) => {
        const name = random.pick(Object.keys(header));
        const field = random.pick(Object.keys(header[name]));
        const odd = random.pick(ODD);
        if (random.chance(0.3)) {
          for (let i = random.int(1, 9); i > 0; i--)
            parts.data[random.int(0, parts.data.length - 1)] = random.int(0, 255);
        } else if (name === '__metadata__') {
          parts.header[name][field] = random.pick([odd, JSON.stringify(odd), undefined]);
        } else {
          parts.header[name] = random.pick([odd, { ...header[name], [field]: odd }]);
        }
      });
      const totals = hold(newTotals());
      try {
        totals.merge(bytes);
      } catch (error) {
        expect(error.message).toMatch(/^Accumulator.merge: other (is|has) /);
      }
      totals.merge(totals.save());
      expect(totals.result().values.count.dtype).toBe('float64');
    }),
  );
  expect(info().memory.used).toBe(used);
});
