// Many runs of rows side by side, and long ones with a few special values: each must keep to itself.
import { reduce, scatter, segment, upload } from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';
import { createRandom, filled } from '../support/random.js';
import { OPS } from '../support/reducers.js';
import * as reference from '../support/reference.js';
import { faultsOfRoutes } from '../support/routes.js';
import { FLOATS, tensorOf } from '../support/tensors.js';

const STATISTICS = ['mean', 'std', 'min', 'max'];
const SPECIAL = [NaN, Infinity, -Infinity, 0, -0];

/** Segments of up to `longest` rows, whose values often tie and are now and then special. */
function drawRuns(random, dtype, { segments, longest, width }) {
  const offsets = [0];
  while (offsets.length <= segments) offsets.push(offsets.at(-1) + random.int(0, longest));
  const rarity = random.pick([0, 0.01, 0.3]);
  const value = () => (random.chance(rarity) ? random.pick(SPECIAL) : random.int(-8, 8) / 4);
  return { offsets, x: tensorOf(dtype, [offsets.at(-1), width], value) };
}

describe.each(FLOATS)('%s', (dtype) => {
  const drawShort = (random) =>
    drawRuns(random, dtype, {
      segments: 70,
      longest: random.pick([1, 5, 17, 36, 70, 300]),
      width: random.pick([1, 1, 1, 2, 3, 7]),
    });

  test.each([
    ['every reducer', OPS, { q: 0.3 }],
    ['every reducer, skipping NaN', OPS, { q: 0.3, skipNaN: true }],
    ['the four statistics', STATISTICS, {}],
    ['reducers that share nothing', ['sum', 'max', 'argmin'], {}],
  ])('short segments get their own results from %s', (_, ops, options) =>
    forSeeds(25, (random) => {
      const { x, offsets } = drawShort(random);
      const expected = reference.segment(x, offsets, ops, options);
      expect(mismatch(segment(x, offsets, ops, options), expected)).toBeUndefined();
    }),
  );

  test.each([{}, { empty: 7 }, { skipNaN: true }])('short segments get their own weights with %j', (extra) =>
    forSeeds(25, (random) => {
      const { x, offsets } = drawShort(random);
      const options = { ...extra, weights: tensorOf(dtype, [x.shape[0]], () => random.int(0, 2)) };
      const expected = reference.segment(x, offsets, ['sum', 'mean'], options);
      expect(mismatch(segment(x, offsets, ['sum', 'mean'], options), expected)).toBeUndefined();
    }),
  );

  test.each([
    [9, 1000, 1],
    [2, 4000, 1],
    [2, 2000, 2],
    [2, 1000, 3],
  ])('%i runs of %i rows and width %i keep their variance after a stray start', (runs, rows, width) =>
    forSeeds(10, (random) => {
      const [strays, distance] = [random.pick([1, 4, 16]), random.pick([30, 1e4])];
      const value = (i) => 0.1 + (Math.floor(i / width) % rows < strays ? distance : 1e-3 * random.normal());
      const x = tensorOf(dtype, [runs, rows, width], value);
      for (const ops of [['var'], STATISTICS]) {
        expect(mismatch(reduce(x, ops, { axis: 1 }), reference.reduce(x, ops, { axis: 1 }))).toBeUndefined();
      }
    }),
  );

  test('a few special values anywhere in a long run reach just their own results', () =>
    forSeeds(40, async (random) => {
      const [rows, width] = random.pick([
        [4000, 1],
        [2000, 2],
        [900, 3],
        [600, 9],
        [200, 21],
      ]);
      const floor = random.pick([-Infinity, Infinity, NaN, undefined, undefined]);
      const x = tensorOf(dtype, [rows, width], () => floor ?? random.int(-400, 400));
      for (let i = random.int(0, 4); i > 0; i--) {
        x.data[random.pick([0, random.int(0, x.data.length - 1)])] = random.pick(SPECIAL);
      }
      expect(await faultsOfRoutes(x, [...STATISTICS, 'argmax', 'argmin'])).toEqual([]);
      const skipping = reference.reduce(x, ['argmax', 'argmin'], { axis: 0, skipNaN: true });
      expect(mismatch(reduce(x, ['argmax', 'argmin'], { axis: 0, skipNaN: true }), skipping)).toBeUndefined();
    }));

  test.each([1, 3, 20])('a product of width %i survives a dip or a rise beyond float64', async (width) => {
    // Nine of these take a product among the subnormal numbers, and ten to 0.
    const factor = 1.1 * 2 ** -118;
    for (const rows of [24, 70, 700]) {
      for (const [depth, sign] of [9, 10].flatMap((n) => [1, -1].map((each) => [n, each]))) {
        const power = (row) => (row < depth ? sign : row < 2 * depth ? -sign : 0);
        const x = tensorOf(dtype, [rows, width], (i) => factor ** power(Math.floor(i / width)));
        expect(await faultsOfRoutes(x, ['prod'])).toEqual([]);
        const many = tensorOf(dtype, [9, rows], (i) => factor ** power(i % rows));
        const expected = reference.reduce(many, 'prod', { axis: 1 });
        expect(mismatch(reduce(many, 'prod', { axis: 1 }), expected)).toBeUndefined();
      }
    }
  });

  test.each([1, 3, 20])(
    'a product of width %i survives a factor that takes it straight to 0',
    async (width) => {
      const tiny = dtype === 'float32' ? 2 ** -126 : 1e-300;
      for (const lead of [1, 2 ** -100]) {
        const factors = [
          lead,
          ...Array(7).fill(2 ** -100),
          tiny,
          1 / tiny,
          ...Array(7).fill(2 ** 100),
          1 / lead,
        ];
        const x = tensorOf(dtype, [factors.length, width], (i) => factors[Math.floor(i / width)]);
        expect(await faultsOfRoutes(x, ['prod'])).toEqual([]);
      }
    },
  );

  test.each([15, 16, 129, 257])('quantiles of short segments take a middle axis at width %i', (width) =>
    withHandles((hold) => {
      const random = createRandom(width);
      const x = tensorOf(dtype, [3, 40, width], random.normal);
      const ids = filled(Int32Array, 40, () => random.int(0, 2));
      const options = { axis: 1, size: 4, q: 0.6 };
      const expected = reference.scatter(x, ids, ['median', 'quantile'], options);
      expect(
        mismatch(scatter(hold(upload(x)), ids, ['median', 'quantile'], options), expected),
      ).toBeUndefined();
    }),
  );
});

test.each(['int8', 'uint16'])('%s values keep an empty value that float32 cannot hold', (dtype) => {
  const x = tensorOf(dtype, [2, 1], (i) => i + 1);
  expect(segment(x, [0, 2, 2], 'max|min', { empty: 0.1 }).toArray()).toEqual([
    [2, 1],
    [0.1, 0.1],
  ]);
  expect(segment(x, [0, 2, 2], 'quantile', { q: 0.1, empty: 0.1 }).toArray()).toEqual([[1.1], [0.1]]);
});
