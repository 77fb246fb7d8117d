// Recall for every metric and storage, on each kind of data, before and after the set has changed.
import { changeAThird, DATA, expectRecalls, partitioned } from '../partition/support.js';
import { createRandom, filled } from '../support/random.js';

const METRICS = ['euclidean', 'sqeuclidean', 'cosine', 'dot'];
const STORAGES = ['float64', 'float32', 'float16', 'int8'];
const CASES = [
  ...METRICS.flatMap((metric) => STORAGES.map((storage) => ['smooth', metric, storage])),
  ...['clustered', 'uniform', 'unequal norms', 'duplicates'].flatMap((kind) =>
    ['euclidean', 'cosine', 'dot'].map((metric) => [kind, metric, 'float32']),
  ),
];

test.each(CASES.map((each, seed) => [...each, seed]))(
  'on %s data, by %s, in %s',
  (kind, metric, storage, seed) => {
    const random = createRandom(seed);
    const make = DATA[kind](random, 128);
    // Large enough for k = 100 to be calibrated.
    const set = partitioned(make(storage === 'int8' ? 100_000 : 50_000), { metric, storage });
    const queries = make(2000);
    for (const k of [1, 10, 100]) expectRecalls(set, queries, k);
    expectRecalls(set, queries, 10, { mask: filled(Uint8Array, set.nextIndex, () => random.chance(0.2)) });
    changeAThird(set, make);
    for (const k of [1, 10]) expectRecalls(set, queries, k, {}, [0.95]);
    set.dispose();
  },
);
