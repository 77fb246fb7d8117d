// Sizes just below, at and above those at which the kernels change their path.
import { scatterSoftmax } from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { createRandom, filled } from '../support/random.js';
import { OPS } from '../support/reducers.js';
import * as reference from '../support/reference.js';
import { faultsOfRoutes } from '../support/routes.js';
import { FLOATS, tensorOf } from '../support/tensors.js';
import { api, planned } from './support/planner.js';

const upTo = (most) => filled(Array, most, (i) => i + 1);
const around = (...sizes) => sizes.flatMap((size) => [size - 1, size, size + 1]);
const pairs = (rowCounts, widths) => rowCounts.flatMap((rows) => widths.map((width) => [rows, width]));

const { SD_WIDE_COLUMNS: WIDE, SD_SUMMATION_BLOCK: BLOCK, SD_INNER_BLOCK: INNER } = api;

/** Where float32 and float64 rows of this width are cut into blocks, or rows wider still into tiles. */
const limitsOf = (field, width) =>
  FLOATS.map(
    (dtype) =>
      planned(
        'reduce',
        tensorOf(dtype, [2, width], () => 1),
        ['var', 'max'],
        { axis: 0 },
      ).choices[0][field],
  );

const SWEEPS = [
  [
    'every width up to more than two passes',
    pairs([1, api.SD_SHORT_ROWS + 3], upTo(8 * api.SD_PASS_VECTORS + 5)),
  ],
  [
    'every row count up to the sorting networks',
    pairs(upTo(api.SD_NETWORK_ROWS + 3), [1, 2, 3, 5, WIDE + 1]),
  ],
  [
    'row counts around the summation blocks',
    pairs(around(api.SD_LANE_ROWS, BLOCK, api.SD_FIRST_BLOCK + BLOCK, api.SD_FLOAT64_BLOCK), [1, 2, 3, WIDE]),
  ],
  // An inner block has up to 4 chains of up to 4 lanes.
  ['row counts around the inner blocks', pairs(around(4 * INNER, 8 * INNER, 16 * INNER), [1, 2])],
  [
    'widths around the finish and the tiles',
    pairs([3], around(api.SD_FINISH_CELLS, limitsOf('tile', 1 << 16)[1])),
  ],
  [
    'row counts around the blocks',
    [
      ...pairs(around(limitsOf('block_rows', 1)[1]), [1]),
      ...pairs(around(...limitsOf('block_rows', 64)), [64]),
    ],
  ],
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
