import * as promising from 'segdist';
import * as blocking from 'segdist/sync';
import * as cases from '../support/cases.js';
import { bitMismatch } from '../support/compare.js';
import { maybeResident } from '../support/entries.js';
import * as graphCases from '../support/graph-cases.js';
import { createRandom, filled } from '../support/random.js';
import { randomCount } from '../support/samples.js';
import { FLOATS, tensorOf } from '../support/tensors.js';

const { configure, info, pointSet, upload } = blocking;
const [LIVE_CASES, MEAN_IN_FLIGHT] = [40, 12];

function distanceCase(random, budget, hold) {
  const [dtype, width] = [random.pick(FLOATS), random.int(1, 20)];
  const rows = () => {
    const shape = [2 + randomCount(random, Math.ceil(Math.sqrt(budget))), width];
    return maybeResident(random, hold, tensorOf(dtype, shape, random.next));
  };
  const [x, y, metric] = [rows(), rows(), random.pick(['euclidean', 'cosine', 'cityblock', 'hellinger'])];
  const points = random.chance(0.5) ? hold(pointSet(y, { metric })) : y;
  const [verb, ...args] = random.pick([
    ['cdist', x, points, metric, {}],
    ['pdist', x, metric, {}],
    ['pairedDistances', y, y, metric, {}],
    ['knn', x, points, 3, { metric }],
    ['radius', x, points, 0.2, { metric }],
    ['knnGraph', y, 2, { metric }],
  ]);
  return { verb, args };
}

const MAKERS = [...Object.values({ ...cases, ...graphCases }), distanceCase, distanceCase, distanceCase];

/** A random call, its handles, and its result from the sync entry point. */
function prepare(random) {
  const handles = [];
  const budget = random.chance(0.01) ? 1_500_000 : random.pick([30, 30, 30, 300, 6000]);
  const { verb, args } = random.pick(MAKERS)(random, budget, (handle) => (handles.push(handle), handle));
  return { verb, args, handles, expected: blocking[verb](...args), uses: budget > 6000 ? 8 : 100 };
}

/** The tensors of a result whose Residents are downloaded and freed. */
function collect(result) {
  if (!result.download) {
    const entries = Object.entries(result).map(([key, part]) => [key, collect(part)]);
    return Object.assign(Array.isArray(result) ? [] : {}, Object.fromEntries(entries));
  }
  const tensor = result.download();
  result.dispose();
  return tensor;
}

/** Makes the call in one of several ways, and says how that went. */
async function attempt(random, { verb, args, expected }) {
  const way = random.pick([
    'plain',
    'plain',
    'plain',
    'plain',
    'kept',
    'aborted',
    'misspelt',
    'starved',
    'bad id',
  ]);
  const library = random.chance(0.25) ? blocking : promising;
  const controller = new AbortController();
  const abort = () => controller.abort('aborted');
  const extra = {
    kept: { keep: true },
    aborted: { signal: controller.signal, onProgress: random.chance(0.5) ? abort : undefined },
    misspelt: { axes: 0 },
  }[way];
  const call =
    way === 'bad id'
      ? () => library.scatter(new Float32Array(5000), new Int32Array(5000).fill(9, 4000), 'std', { size: 2 })
      : () => library[verb](...args.with(-1, { ...args.at(-1), ...extra }));
  if (way === 'aborted') random.pick([abort, () => queueMicrotask(abort), () => setImmediate(abort)])();
  try {
    if (way === 'starved') configure({ maxMemory: info().memory.used + random.int(0, 100_000) });
    let pending;
    try {
      pending = call();
    } finally {
      configure({ maxMemory: Infinity });
    }
    const result = await pending;
    const fault = bitMismatch(way === 'kept' ? collect(result) : result, expected);
    return fault ? `${way} ${verb}: ${fault}` : 'right';
  } catch (error) {
    const foreseen = {
      aborted: /^aborted$/,
      misspelt: /^TypeError.*axes/,
      starved: /^RangeError.*maxMemory/,
      'bad id': /^RangeError.*index\[4000\]/,
    }[way];
    return foreseen?.test(error) ? way : `${way} ${verb}: ${error}`;
  }
}

/** Counts each outcome of so many calls. */
export async function soak(seed, calls) {
  configure({ threads: 3 });
  const random = createRandom(seed);
  const before = info().memory;
  const live = filled(Array, LIVE_CASES, () => prepare(random));
  const [outcomes, inFlight] = [{}, []];
  let ballast = upload([]);
  const settle = async () => {
    for (const outcome of await Promise.all(inFlight.splice(0)))
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  };
  for (let i = 0; i < calls; i++) {
    const slot = random.int(0, LIVE_CASES - 1);
    inFlight.push(attempt(random, live[slot]));
    if (--live[slot].uses === 0) {
      for (const handle of live[slot].handles) handle.dispose();
      live[slot] = prepare(random);
    }
    // An ever larger block makes the memory grow under the calls in flight.
    if (i % 5000 === 4999) {
      ballast.dispose();
      ballast = upload(new Float32Array(100 * i));
      configure({ threads: random.int(1, 4) });
    }
    if (random.chance(1 / MEAN_IN_FLIGHT)) await settle();
  }
  for (const handle of [ballast, ...live.flatMap(({ handles }) => handles)]) handle.dispose();
  await settle();
  const after = info().memory;
  return { outcomes, leaked: after.used - before.used, grew: after.reserved > before.reserved };
}
