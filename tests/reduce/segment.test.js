import { gather, groups, scatter, scatterSoftmax, segment } from 'segdist/sync';
import * as cases from '../support/cases.js';
import { checkCases, SCALES } from '../support/property.js';

describe.each(['scatter', 'segment', 'scatterSoftmax', 'gather'])('%s', (verb) => {
  test.each(SCALES)('agrees with the reference on %s', (_, budget, runs) =>
    checkCases(cases[verb], budget, runs),
  );
});

test('the reducer defaults to sum, and the size to the largest id + 1', () => {
  expect(scatter([1, 2, 4], [2, 0, 2]).toArray()).toEqual([2, 0, 5]);
  expect(segment([1, 2, 4], [0, 0, 3]).toArray()).toEqual([0, 7]);
  expect(scatter([], []).shape).toEqual([0]);
});

test.each([-1, -100, 1, 9, 2 ** 40])(
  'ignoreIndex %d skips slices, and does not count towards the size',
  (ignoreIndex) => {
    const ids = [0, ignoreIndex, 2, ignoreIndex];
    expect(scatter([1, NaN, 3, 4], ids, 'sum', { ignoreIndex }).toArray()).toEqual([1, 0, 3]);
    expect(scatter([1, NaN, 3, 4], groups(ids, { ignoreIndex }), 'median').toArray()).toEqual([1, 0, 3]);
    expect(scatterSoftmax([1, NaN, 3, 4], ids, { ignoreIndex }).toArray()).toEqual([1, 0, 1, 0]);
    expect(gather([5, 6, 7], ids, { ignoreIndex }).toArray()).toEqual([5, 0, 7, 0]);
  },
);

test('a real −∞ is not mistaken for an empty segment', () => {
  const { max, max_no_inf } = scatter([-Infinity], [1], ['max', 'max_no_inf']);
  expect(max.toArray()).toEqual([0, -Infinity]);
  expect(max_no_inf.toArray()).toEqual([0, -Infinity]);
});

test('a group of only missing values has no mean of 0', () => {
  const { mean, count } = scatter([null, 2], [0, 2], ['mean', 'count'], { skipNaN: true });
  expect(mean.toArray()).toEqual([NaN, 0, 2]);
  expect(count.toArray()).toEqual([0, 0, 1]);
});

test('a softmax of only −∞ is zeros, and one with NaN or +∞ is NaN', () => {
  const x = [-Infinity, -Infinity, NaN, 1, Infinity, 1, -Infinity, 1];
  expect(scatterSoftmax(x, [0, 0, 1, 1, 2, 2, 3, 3]).toArray()).toEqual([0, 0, NaN, NaN, NaN, NaN, 0, 1]);
});
