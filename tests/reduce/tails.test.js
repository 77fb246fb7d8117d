// Sizes just below, at and above those at which the kernels change their path.
import { scatterSoftmax } from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { createRandom, filled } from '../support/random.js';
import { OPS } from '../support/reducers.js';
import * as reference from '../support/reference.js';
import { faultsOfRoutes } from '../support/routes.js';
import { FLOATS, tensorOf } from '../support/tensors.js';

const upTo = (most) => filled(Array, most, (i) => i + 1);
const around = (...sizes) => sizes.flatMap((size) => [size - 1, size, size + 1]);
const pairs = (rowCounts, widths) => rowCounts.flatMap((rows) => widths.map((width) => [rows, width]));

const SWEEPS = [
  ['every width up to several vectors', pairs([1, 19], upTo(52))],
  ['every row count up to the sorting networks', pairs(upTo(35), [1, 2, 3, 5, 17])],
  ['row counts around the pieces', pairs(around(64, 128, 256, 512), [1, 2, 3, 16])],
  ['row counts around the chains of pieces', pairs(around(448, 896, 1792, 1984), [1, 2])],
  ['widths around the chunks and tiles', pairs([3], around(256, 4096))],
  ['row counts around the blocks', [...pairs(around(16384), [1]), ...pairs(around(256, 512), [64])]],
];

describe.each(FLOATS)('%s', (dtype) => {
  const random = createRandom(4);
  const values = (shape) => tensorOf(dtype, shape, () => 1 + random.int(-999, 999) / 4000);

  describe.each(SWEEPS)('%s', (_, shapes) => {
    test('gives every reducer its result', async () => {
      for (const shape of shapes) expect(await faultsOfRoutes(values(shape), OPS, { q: 0.8 })).toEqual([]);
    });

    test('gives the reducers that are folded by themselves, and weighted means', async () => {
      for (const shape of shapes) {
        const [x, weights] = [values(shape), values([shape[0]])];
        expect(await faultsOfRoutes(x, ['sum'])).toEqual([]);
        expect(await faultsOfRoutes(x, ['var', 'max'])).toEqual([]);
        expect(await faultsOfRoutes(x, ['mean'], { weights })).toEqual([]);
      }
    });

    test('gives a softmax', () => {
      for (const shape of shapes) {
        const [x, ids] = [values(shape), filled(Int32Array, shape[0], (i) => i % 2)];
        expect(
          mismatch(scatterSoftmax(x, ids), reference.scatterSoftmax(x, ids, { size: 2 })),
        ).toBeUndefined();
      }
    });
  });

  test.each([false, true])(
    'a NaN in any lane reaches its own column alone (skipNaN: %s)',
    async (skipNaN) => {
      for (const shape of [
        [37, 1],
        [21, 2],
        [18, 3],
        [17, 5],
        [2, 21],
      ]) {
        for (let at = 0; at < shape[0] * shape[1]; at++) {
          const x = values(shape);
          x.data[at] = NaN;
          expect(await faultsOfRoutes(x, OPS, { q: 0.8, skipNaN })).toEqual([]);
        }
      }
    },
  );
});
