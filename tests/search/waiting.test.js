// Async queries that wait for one set are answered together, and each call stays its own.
import * as promised from 'segdist';
import { info, knn, pointSet } from 'segdist/sync';
import { rowOf } from '../support/metrics.js';
import { checkSameResults } from '../support/neighbours.js';
import { filled } from '../support/random.js';
import { createProblem, sliceRows } from '../support/rows.js';

// One query scores every pair of this metric. Several together take tiles, and score few.
const metric = 'canberra';
const { x, y } = createProblem({ seed: 1, metric, dtype: 'float32', m: 40, n: 1500, width: 128 });
const queries = filled(Array, 40, (i) => rowOf(x, i));
let set;
let used;

beforeEach(() => {
  used = info().memory.used;
  set = pointSet(y, { metric });
});

afterEach(() => {
  set.dispose();
  expect(info().memory.used).toBe(used);
});

test('they share a pass, and get what they would alone', async () => {
  const inputs = [...queries.slice(0, 30), sliceRows(x, 30, 40)];
  const kOf = (i) => (i % 2 ? 3 : 7);
  const found = await Promise.all(inputs.map((query, i) => promised.knn(query, set, kOf(i))));
  expect(set.stats.pairs).toBe(40 * 1500);
  expect(set.stats.scored).toBeLessThan(set.stats.pairs / 10);
  inputs.forEach((query, i) => checkSameResults(found[i], knn(query, y, kOf(i), { metric })));
});

test('each sees the set as it was when it was made', async () => {
  const calls = queries.slice(0, 6).flatMap((query) => {
    const before = promised.knn(query, set, 1);
    set.add(query);
    return [before, promised.knn(query, set, 1)];
  });
  const isExact = (await Promise.all(calls)).map(({ distances }) => distances.data[0] === 0);
  expect(isExact).toEqual(filled(Array, 12, (i) => i % 2 === 1));
});

test('an abort or a bad query fails only its own call', async () => {
  const [early, late] = [new AbortController(), new AbortController()];
  const calls = [
    promised.knn(queries[0], set, 2, { signal: early.signal }),
    promised.knn(queries[1], set, 2, { signal: late.signal }),
    promised.knn(new Float64Array(128).fill(1e300), set, 2),
    ...queries.map((query) => promised.knn(query, set, 2)),
  ];
  const settled = Promise.allSettled(calls);
  early.abort('early');
  // By now the pass has begun.
  await undefined;
  late.abort('late');
  const [first, second, third, ...rest] = await settled;
  expect([first.reason, second.reason, third.reason.name]).toEqual(['early', 'late', 'RangeError']);
  rest.forEach(({ value }, i) => checkSameResults(value, knn(queries[i], y, 2, { metric })));
});

test('a pass stops when all its calls are aborted, and the next one runs', async () => {
  const controller = new AbortController();
  const settled = Promise.allSettled(
    queries.map((query) => promised.knn(query, set, 2, { signal: controller.signal })),
  );
  await undefined;
  controller.abort('gone');
  expect(new Set((await settled).map(({ reason }) => reason))).toEqual(new Set(['gone']));
  checkSameResults(await promised.knn(queries[0], set, 2), knn(queries[0], y, 2, { metric }));
});

test('they outlast the set, and may keep their results', async () => {
  const calls = queries.map((query, i) => promised.knn(query, set, 2, { keep: i === 0 }));
  set.dispose();
  const [kept, second] = await Promise.all(calls);
  checkSameResults(second, knn(queries[1], y, 2, { metric }));
  expect(kept.indices.download().data).toEqual(knn(queries[0], y, 2, { metric }).indices.data);
  for (const result of Object.values(kept)) result.dispose();
});
