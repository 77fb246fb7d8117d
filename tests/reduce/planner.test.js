// Which kernel each shape takes, and every row of the table of reducers through every kernel.
import { mismatch } from '../support/compare.js';
import { withHandles } from '../support/entries.js';
import { createRandom, filled } from '../support/random.js';
import { OPS, REDUCERS } from '../support/reducers.js';
import * as reference from '../support/reference.js';
import { FLOATS, tensorOf } from '../support/tensors.js';
import { api, planned, TABLE, upload } from './support/planner.js';

const { SD_WIDE_COLUMNS: WIDE, SD_SUMMATION_BLOCK: BLOCK } = api;
const random = createRandom(6);
const nameOf = (suffix, code) =>
  Object.keys(api)
    .find((key) => key.endsWith(suffix) && api[key] === code)
    .slice('SD_'.length, -suffix.length);

/** Each way to group `groups` × `length` rows gives a verb, its argument, and options. */
const BY = {
  axis: () => ['reduce', [], { axis: 1 }],
  offsets: (groups, length) => ['segment', [filled(Int32Array, groups + 1, (i) => i * length)], {}],
  ids: (groups, length) => [
    'scatter',
    [filled(Int32Array, groups * length, (i) => i % groups)],
    { size: groups },
  ],
};

function problemOf(dtype, { by, groups = 21, length, width }) {
  const [verb, grouping, options] = BY[by](groups, length);
  const rows = by === 'axis' ? [groups, length] : [groups * length];
  const x = tensorOf(dtype, [...rows, width], () => 1 + random.int(-99, 99) / 512);
  const run = (op, more) => planned(verb, x, ...grouping, op, { ...options, ...more });
  const expected = (op, more) => reference[verb](x, ...grouping, op, { ...options, ...more });
  return { x, rows, run, expected };
}

/** A kernel, a reducer and a shape that take it, and the kernel for a shape just beyond. */
const CHOICES = [
  [
    'GENERAL',
    'var',
    { by: 'offsets', length: api.SD_SHORT_ROWS - 1, width: 3 },
    { length: api.SD_SHORT_ROWS },
    'NARROW',
  ],
  [
    'NARROW',
    'var',
    { by: 'axis', groups: 2, length: 3 * BLOCK + 1, width: WIDE - 1 },
    { width: WIDE },
    'WIDE',
  ],
  ['WIDE', 'var', { by: 'axis', groups: 2, length: BLOCK + 1, width: WIDE + 1 }, { width: 1 }, 'MEDIUM'],
  [
    'LANE_PER_SEGMENT',
    'sum',
    { by: 'offsets', length: api.SD_MEDIUM_ROWS - 1, width: 1 },
    { length: api.SD_MEDIUM_ROWS },
    'MEDIUM',
  ],
  [
    'MEDIUM',
    'sum',
    { by: 'offsets', groups: 5, length: 16 * api.SD_INNER_BLOCK, width: 1 },
    { length: 16 * api.SD_INNER_BLOCK + 1 },
    'NARROW',
  ],
  [
    'SHORT_AXIS',
    'sum',
    { by: 'axis', length: api.SD_SHORT_AXIS_ROWS, width: 1 },
    { length: api.SD_SHORT_AXIS_ROWS + 1 },
    'MEDIUM',
  ],
  ['FUSED', 'sum', { by: 'offsets', groups: 2, length: BLOCK, width: 5 }, { length: BLOCK + 1 }, 'NARROW'],
  [
    'SCATTER',
    'sum',
    { by: 'ids', length: api.SD_TOTALS_ROWS - 1, width: 1 },
    { length: api.SD_TOTALS_ROWS },
    'SCATTER_TOTALS',
  ],
  [
    'SCATTER_TOTALS',
    'sum',
    { by: 'ids', groups: 3, length: api.SD_FLOAT64_BLOCK + 1, width: 1 },
    { width: 2 },
    'SCATTER',
  ],
  [
    'NETWORK',
    'median',
    { by: 'axis', groups: 3, length: api.SD_NETWORK_ROWS, width: 5 },
    { length: api.SD_NETWORK_ROWS + 1 },
    'SELECTION',
  ],
  ['SELECTION', 'median', { by: 'ids', groups: 3, length: 99, width: 2 }, { length: 2 }, 'NETWORK'],
];

test('the reference knows every row of the table, and JS names every row of C', () => {
  const rows = [...new Set(TABLE.values())];
  expect(rows.map(({ name }) => name).sort()).toEqual([...OPS].sort());
  expect(new Set(rows.map(({ code }) => code)).size).toBe(api.SD_REDUCER_COUNT);
});

test('these tests force every kernel', () => {
  const all = filled(Array, api.SD_FOLD_KERNEL_COUNT, (code) => nameOf('_KERNEL', code));
  expect([...CHOICES.map(([kernel]) => kernel), 'INTERLEAVED'].sort()).toEqual(all.sort());
});

describe.each(CHOICES)('the %s kernel', (kernel, chosenFor, shape, beyond, next) => {
  test(`is chosen for ${chosenFor}, and gives way to ${next}`, () => {
    const kernelFor = (each) =>
      nameOf('_KERNEL', problemOf('float32', each).run(chosenFor).choices.at(-1).kernel);
    expect([kernelFor(shape), kernelFor({ ...shape, ...beyond })]).toEqual([kernel, next]);
  });

  test.each(FLOATS)('has shapes on which every reducer of %s is right, with each option', (dtype) => {
    const { x, rows, run, expected } = problemOf(dtype, shape);
    const weights = tensorOf(dtype, rows, () => random.int(0, 3));
    const mask = tensorOf('uint8', rows, (i) => i % 5);
    const check = (options) => {
      for (const op of OPS.filter((each) => !options.weights || REDUCERS[each].weighs)) {
        const more = op === 'quantile' ? { ...options, q: [0.9, 0.3] } : options;
        expect([op, mismatch(run(op, more).result, expected(op, more))]).toEqual([op, undefined]);
      }
    };
    [{}, { weights }, { mask }].forEach(check);
    for (let i = 0; i < x.data.length; i += 7) x.data[i] = NaN;
    [{}, { skipNaN: true }, { skipNaN: true, weights, mask }].forEach(check);
  });
});

test('the INTERLEAVED kernel takes a long run of wide rows from main memory', () =>
  withHandles((hold) => {
    const [rows, width] = [2051, 1027];
    const x = tensorOf('float32', [rows, width], (i) => (i % width) + Math.floor(i / width));
    const resident = hold(upload(x));
    const results = { mean: (rows - 1) / 2, max: rows - 1, min: 0 };
    for (const [op, first] of Object.entries(results)) {
      const { result, choices } = planned('reduce', resident, op, { axis: 0 });
      expect(nameOf('_KERNEL', choices[0].kernel)).toBe('INTERLEAVED');
      expect(result.data).toEqual(filled(Float32Array, width, (column) => first + column));
    }
    expect(nameOf('_KERNEL', planned('reduce', x, 'mean', { axis: 0 }).choices[0].kernel)).toBe('WIDE');
  }));

test('a mask of single values takes the GENERAL kernel, for every reducer', () => {
  const { x, run, expected } = problemOf('float32', {
    by: 'axis',
    groups: 2,
    length: BLOCK + 9,
    width: WIDE + 3,
  });
  const mask = tensorOf('uint8', x.shape, () => random.int(0, 2));
  expect(nameOf('_KERNEL', run('sum', { mask }).choices[0].kernel)).toBe('GENERAL');
  x.data[40] = NaN;
  for (const skipNaN of [false, true]) {
    const options = { mask, skipNaN, q: 0.3 };
    expect(mismatch(run(OPS, options).result, expected(OPS, options))).toBeUndefined();
  }
});

test.each([
  ['ORDERED', 'one axis', ['reduce', 'sum', { axis: 1 }]],
  ['UNORDERED', 'separate axes', ['reduce', 'sum', { axis: [0, 2] }]],
  ['UNORDERED', 'ids', ['scatter', [0, 1], 'sum']],
  ['ORDERED', 'ids whose states would leave the cache', ['scatter', [0, 1], 'sum', { size: 1e4 }]],
  ['QUANTILE', 'a median', ['reduce', 'median']],
])('the %s driver takes %s', (driver, _, [verb, ...args]) => {
  const { choices } = planned(
    verb,
    tensorOf('float32', [2, 3, 16], () => 1),
    ...args,
  );
  expect(nameOf('_DRIVER', choices.at(-1).driver)).toBe(driver);
});

test('a row just too wide for one tile is cut into equal ones', () => {
  const tileFor = (width) =>
    planned(
      'reduce',
      tensorOf('float32', [2, width], () => 1),
      'mean',
      { axis: 0 },
    ).choices[0].tile;
  expect([8193, 16384, 16385].map(tileFor)).toEqual([8193, 16384, 8208]);
});

test.each([
  ['ordinary values', [1, 2], 'std', 1],
  ['a float32 sum that overflows', Float32Array.of(3e38, 3e38), 'mean', 2],
  ['an infinity among ordinary values', [Infinity, 1], 'mean', 2],
  ['a float64 sum that overflows', [1e308, 1e308], 'mean', 3],
  ['squares that underflow', [1e-200, 3e-200], 'std', 3],
])('the passes are no more than are needed for %s', (_, x, op, count) => {
  const passes = planned('reduce', x, op).choices.map(({ pass }) => pass);
  expect(passes).toEqual([api.SD_FAST_PASS, api.SD_FLOAT64_RETRY, api.SD_EXTENDED_RETRY].slice(0, count));
});
