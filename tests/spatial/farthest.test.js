// farthestPoints against the plain loop over the pair kernel's distances.
import * as promised from 'segdist';
import { farthestPoints, pairedDistances, pointSet, upload } from 'segdist/sync';
import { createCloud, createCloudProblem, LAYOUT_NAMES, TREE_METRIC_NAMES } from '../support/clouds.js';
import { METRICS_AND_DTYPES, rowOf } from '../support/metrics.js';
import { checkSame } from '../support/neighbours.js';
import { forProblems } from '../support/properties.js';
import { forSeeds } from '../support/property.js';
import { createRandom, filled } from '../support/random.js';
import { withThreads } from '../support/threads.js';

const { isNaN } = Number;

/** The picks among `members`, from `start` on. */
function sample({ metric, y, options }, members, start, count) {
  const sign = metric === 'dot' ? -1 : 1;
  const keys = new Float64Array(y.shape[0]).fill(Infinity);
  const picks = [];
  let left = members;
  for (let pick = start; left.length && picks.length < count;) {
    picks.push(pick);
    left = left.filter((i) => i !== pick);
    const { data } = pairedDistances(rowOf(y, pick), y, metric, options);
    pick = left[0];
    for (const i of left) {
      const key = isNaN(data[i]) && rowOf(y, i).some(isNaN) ? -Infinity : sign * data[i];
      if (key < keys[i]) keys[i] = key;
      if (keys[i] > keys[pick]) pick = i;
    }
  }
  return [...picks, ...Array(count - picks.length).fill(-1)];
}

function checkSampling(problem, count) {
  const { metric, y, options, random } = problem;
  const all = filled(Array, y.shape[0], (i) => i);
  if (random.chance(0.6)) {
    const start = random.pick(all);
    const picks = farthestPoints(y, count, { metric, ...options, start });
    expect(picks.shape).toEqual([count]);
    checkSame('picks', picks.data, sample(problem, all, start, count));
    return;
  }
  const batch = all.map(() => random.pick([0, 0, 0, 2, 3]));
  const clouds = filled(Array, Math.max(...batch) + 1, (id) => all.filter((i) => batch[i] === id));
  const picks = farthestPoints(y, count, { metric, ...options, batch });
  expect(picks.shape).toEqual([clouds.length, count]);
  checkSame(
    'picks',
    picks.data,
    clouds.flatMap((members) => sample(problem, members, members[0], count)),
  );
}

test.each(METRICS_AND_DTYPES)('each pick is the farthest point, under %s in %s', (metric, dtype) => {
  forProblems({ metric, dtype, m: [1, 1], n: [1, 80], width: [1, 24], runs: 3 }, (problem) => {
    checkSampling(problem, problem.random.pick([1, 5, 20]));
  });
});

test.each(LAYOUT_NAMES)('pruning changes no pick among %s points', (layout) =>
  forSeeds(
    Number(process.env.RUNS ?? 7),
    (random) => {
      const metric = random.pick(TREE_METRIC_NAMES);
      const problem = createCloudProblem(random, { metric, layout, m: 1, n: random.int(1, 300) });
      checkSampling(problem, random.pick([16, 40, 150]));
    },
    LAYOUT_NAMES.indexOf(layout),
  ),
);

test('a set names its points by index, and its batch has an id for each index', () => {
  const set = pointSet([[0], [50], [1], [4], [10]], { metric: 'cityblock' });
  set.remove([0, 1]);
  expect(farthestPoints(set, 4).toArray()).toEqual([2, 4, 3, -1]);
  expect(farthestPoints(set, 2, { start: 4 }).toArray()).toEqual([4, 2]);
  expect(farthestPoints(set, 2, { batch: [0, 0, 1, 0, 1] }).toArray()).toEqual([
    [3, -1],
    [2, 4],
  ]);
  expect(() => farthestPoints(set, 2, { start: 1 })).toThrow(
    'start is 1, but none of the 3 points has that index',
  );
  set.remove([2, 3, 4]);
  expect(farthestPoints(set, 2).toArray()).toEqual([-1, -1]);
  set.dispose();
});

test('it takes no points, no picks, resident points, out and keep', () => {
  const none = { data: new Float32Array(0), shape: [0, 3] };
  expect(farthestPoints(none, 2, { start: 0 }).toArray()).toEqual([-1, -1]);
  expect(farthestPoints(none, 2, { batch: [] }).shape).toEqual([0, 2]);
  const points = upload([[0], [1], [5]]);
  expect(farthestPoints(points, 0).shape).toEqual([0]);
  const out = new Int32Array(2);
  expect(farthestPoints(points, 2, { out }).data).toBe(out);
  expect([...out]).toEqual([0, 2]);
  const kept = farthestPoints(points, 3, { keep: true });
  expect(kept.shape).toEqual([3]);
  for (const handle of [points, kept]) handle.dispose();
});

test.each([
  [-1, {}, RangeError, /count is -1/],
  [1.5, {}, RangeError, /count is 1.5/],
  [1, { start: 2 }, RangeError, /start is 2, but none of the 2 points/],
  [1, { start: 1, batch: [0, 0] }, TypeError, /start does not go with batch/],
  [1, { batch: [0] }, RangeError, /batch has length 1/],
  [1, { batch: [0, -1] }, RangeError, /batch\[1\] is -1/],
  [1, { metric: 'haversine' }, RangeError, /points\[1\]\[0\] is 45|points\[1, ?0\] is 45/],
])('a count of %d with %j is refused', (count, options, type, message) => {
  const call = () =>
    farthestPoints(
      [
        [0, 0],
        [45, 0],
      ],
      count,
      options,
    );
  expect(call).toThrow(type);
  expect(call).toThrow(message);
});

describe('on a large cloud', () => {
  const points = createCloud(createRandom(1), 'scattered', { dtype: 'float32', count: 60_000, width: 3 });

  test('any number of threads gives the same picks', async () => {
    const batch = filled(Int32Array, 60_000, (i) => i % 5);
    const picks = await withThreads(3, () => promised.farthestPoints(points, 200, { batch }));
    checkSame('picks', picks.data, farthestPoints(points, 200, { batch }).data);
  });

  test.each([0, Infinity, NaN])('points at %d are picked in order, without a pass for each', (value) => {
    const picks = farthestPoints(
      { data: new Float32Array(200_000).fill(value), shape: [100_000, 2] },
      100_000,
    );
    checkSame(
      'picks',
      picks.data,
      filled(Int32Array, 100_000, (i) => i),
    );
  });

  test('it can be aborted', async () => {
    const controller = new AbortController();
    const options = { metric: 'cosine', signal: controller.signal, onProgress: () => controller.abort() };
    await expect(promised.farthestPoints(points, 60_000, options)).rejects.toThrow(/abort/);
  });
});
