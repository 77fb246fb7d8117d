// Kinds of data to search, and measuring recall on them.
import { expect } from '@jest/globals';
import { knn, partition, pointSet } from 'segdist/sync';
import { blobs, matrix } from '../cluster/support.js';

const { exp } = Math;

/** Changes each row of the points that `make` gives, by `change(row)`. */
function changed(make, change) {
  return (n) => {
    const x = make(n);
    const [, width] = x.shape;
    for (let at = 0; at < n * width; at += width) change(x.data.subarray(at, at + width));
    return x;
  };
}

/** Points on a few axes, turned into `width` columns: clusters help, but have no clear edges. */
function lowRank(random, width, rank = 10) {
  const axes = matrix(rank, width, () => random.normal()).data;
  return changed(
    (n) => ({ data: new Float32Array(n * width), shape: [n, width] }),
    (row) => {
      for (let axis = 0; axis < rank; axis++) {
        const along = random.next() + random.next() - 1;
        for (let i = 0; i < width; i++) row[i] += along * axes[axis * width + i];
      }
    },
  );
}

/** Each gives a function that makes n more points of one distribution. */
export const DATA = {
  smooth: lowRank,
  clustered: (random, width) => blobs(random, width, 300, 0.8),
  uniform: (random, width) => (n) => matrix(n, width, () => random.uniform(-1, 1)),
  'unequal norms': (random, width) =>
    changed(lowRank(random, width), (row) => {
      const factor = exp(0.7 * random.normal());
      for (let i = 0; i < width; i++) row[i] *= factor;
    }),
  duplicates(random, width) {
    const few = lowRank(random, width)(1500).data;
    return changed(lowRank(random, width), (row) => {
      // One row is very common, many have a few copies, and the rest are new.
      const copied = random.chance(0.1) ? 0 : random.int(0, 2499);
      if (copied < 1500) row.set(few.subarray(copied * width, (copied + 1) * width));
    });
  },
};

export function partitioned(points, options) {
  const set = pointSet(points, options);
  partition(set);
  return set;
}

/** The share of some neighbours that are as near as the k-th exact one, so that a tie is no miss. */
export function recallOf(found, exact, k, largerIsNearer = false) {
  let hits = 0;
  for (let i = 0; i < found.length; i++) {
    const last = exact[i - (i % k) + k - 1];
    hits += largerIsNearer ? found[i] >= last : found[i] <= last;
  }
  return hits / found.length;
}

/** Checks that each recall is met. Returns the recalls that were measured. */
export function expectRecalls(set, queries, k, filter = {}, recalls = [0.9, 0.95, 0.99]) {
  const exact = knn(queries, set, k, filter).distances.data;
  return recalls.map((recall) => {
    const found = knn(queries, set, k, { ...filter, recall }).distances.data;
    const measured = recallOf(found, exact, k, set.metric === 'dot');
    // With one neighbour a query, the measurement itself is noisier.
    const tolerance = k === 1 && recall < 0.99 ? 0.02 : 0.01;
    expect({ k, recall, short: measured < recall - tolerance && measured }).toEqual({
      k,
      recall,
      short: false,
    });
    return measured;
  });
}

/** Removes a sixth of the rows, replaces a sixth, and adds a sixth. */
export function changeAThird(set, make) {
  const ids = set.ids();
  const [removed, replaced] = [0, 1].map((rest) => ids.filter((_, i) => i % 6 === rest));
  set.remove(removed);
  set.upsert(make(replaced.length), replaced);
  set.add(make(removed.length));
}
