// The forms in which bithamming takes its bits.
import { cdist, knn, pointSet, upload } from 'segdist/sync';
import { createProblem } from '../support/rows.js';

const metric = 'bithamming';
const signed = ({ data, shape }) => ({ data: new Int8Array(data.buffer), shape });

test.each([3, 3000])('%i rows in int8 have the distances of the same bits in uint8', (n) => {
  const { x, y } = createProblem({ seed: 1, metric, dtype: 'float32', m: 2, n, width: 21 });
  const expected = cdist(x, y, metric).data;
  const handles = [upload(signed(y)), pointSet(signed(y), { metric })];
  for (const points of [signed(y), ...handles]) {
    expect(cdist(signed(x), points, metric).data).toEqual(expected);
    expect(knn(x, points, 2, { metric })).toEqual(knn(x, y, 2, { metric }));
  }
  for (const handle of handles) handle.dispose();
});

test('plain numbers are bytes of either sign, but not of both', () => {
  expect(cdist([-128, 5], [127, 5], metric).toArray()).toBe(8);
  expect(cdist([-1], [255], metric).toArray()).toBe(0);
  expect(() => cdist([-1, 255], [0, 0], metric)).toThrow(/x\[1\] is 255, which int8 cannot hold/);
});

test('other dtypes are refused', () => {
  expect(() => cdist(Int16Array.of(1), [0], metric)).toThrow(/x is int16.*uint8 or int8/);
});
