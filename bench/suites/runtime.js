// What the runtime adds and costs: threads, slices, stalls, aborts and start-up.
import { configure } from 'segdist';
import { inFreshProcess } from '../measure/fresh-process.js';
import { measureSelected, printTable } from '../measure/report.js';
import { abortLatency, watchEventLoop } from '../measure/responsiveness.js';
import { timeChecked, withCheckedSession } from '../measure/session.js';
import { bestTime, median } from '../measure/timing.js';
import { labelOf, shrunk } from '../workloads/index.js';
import { TYPICAL_CALLS } from '../workloads/typical.js';

/** @import { Settings } from '../main.js' */
/** @import { Spec } from '../workloads/index.js' */
/** @typedef {Omit<Spec, 'seed'>} Shape */

/** @type {Shape[]} */
const COMPUTE_BOUND = [
  { verb: 'cdist', op: 'cityblock', queries: 1500, rows: 1500, width: 512 },
  { verb: 'cdist', op: 'jensenshannon', queries: 500, rows: 1000, width: 128 },
  { verb: 'knn', op: 'cosine', form: 'resident', queries: 500, rows: 4e4, width: 128, k: 10 },
  { verb: 'knnGraph', op: 'euclidean', rows: 2e4, width: 3, k: 10 },
  { verb: 'segment', op: 'median', form: 'resident', rows: 2e5, width: 16, size: 2e3 },
  { verb: 'propagate', op: 'logsumexp', form: 'resident', data: 'skewed', rows: 3e5, width: 64, size: 1e4 },
];

/** From a thousand elements to ten million, around where workers begin to pay. @type {Shape[]} */
const SMALL_TO_MEDIUM = [30, 300, 3e3, 3e4, 3e5].flatMap((rows) => [
  { verb: 'scatter', op: 'sum', rows, width: 32, size: rows / 10 },
  { verb: 'reduce', op: 'mean', form: 'resident', rows, width: 32 },
  { verb: 'cdist', op: 'euclidean', queries: 10, rows, width: 32 },
  { verb: 'knn', op: 'cosine', form: 'resident', queries: 1, rows, width: 32, k: 10 },
]);

/** Each takes about a second or more. @type {Shape[]} */
const LONG = [
  { verb: 'cdist', op: 'jensenshannon', queries: 2000, rows: 2000, width: 512 },
  { verb: 'knn', op: 'cosine', queries: 4000, rows: 5e4, width: 256, k: 10 },
  { verb: 'radius', op: 'cityblock', queries: 4000, rows: 5e4, width: 64, k: 50 },
  // One huge segment, which cannot be split by rows.
  { verb: 'reduce', op: 'median', form: 'resident', rows: 2e7, width: 1 },
];

/**
 * Prints one table, with a row for each selected shape.
 * @param {Settings} settings
 * @param {{ name: string, title: string, shapes: Shape[] }} table `name` begins the labels, for --only
 * @param {(spec: Spec) => Promise<object | object[]>} measure
 */
async function section({ quick, only, seed }, { name, title, shapes }, measure) {
  const specs = shapes.map((shape) => ({ ...(quick ? shrunk(shape) : shape), seed }));
  const rows = await measureSelected(
    specs,
    (spec) => `${name} ${labelOf(spec)}`,
    only,
    async (spec, label) => [await measure(spec)].flat().map((columns) => ({ case: label, ...columns })),
  );
  printTable(title, rows.flat());
}

/**
 * @param {Spec} spec
 * @param {number} budgetMs
 */
async function twoThreadsAgainstOne(spec, budgetMs) {
  configure({ threads: 1 });
  const oneMs = await timeChecked(spec, budgetMs);
  configure({ threads: 2 });
  const twoMs = await withCheckedSession(spec, async ({ call }) => {
    // Workers start on first need.
    await bestTime(call, budgetMs);
    return bestTime(call, budgetMs);
  });
  return { '1 thread ms': oneMs, '2 threads ms': twoMs, 'speed-up': oneMs / twoMs };
}

/**
 * @param {Spec} spec
 * @param {number} budgetMs
 */
async function slicesAgainstSync(spec, budgetMs) {
  configure({ threads: 1 });
  const syncMs = await timeChecked({ ...spec, form: 'sync' }, budgetMs);
  const slicesMs = await timeChecked(spec, budgetMs);
  return { 'sync ms': syncMs, 'slices ms': slicesMs, 'share of the speed': syncMs / slicesMs };
}

/** @param {Spec} spec */
function responsiveness(spec) {
  configure({ threads: 2 });
  return withCheckedSession(spec, async ({ call }) => {
    const rows = [];
    for (const [where, threads] of Object.entries({ workers: 2, slices: 1 })) {
      configure({ threads });
      const { readMs, stallMs, totalMs } = await watchEventLoop(call);
      const latencies = [];
      for (const share of [0.02, 0.1, 0.3])
        latencies.push(await abortLatency(call, share * (totalMs - readMs)));
      const aborted = latencies.filter((ms) => ms !== undefined);
      rows.push({
        on: where,
        'call ms': totalMs,
        'reading inputs ms': readMs,
        'longest stall ms': stallMs,
        'slowest abort ms': aborted.length ? Math.max(...aborted) : undefined,
      });
    }
    return rows;
  });
}

/**
 * @param {Spec} spec
 * @param {number} budgetMs
 */
async function firstAgainstLater(spec, budgetMs) {
  const rows = [];
  for (const threads of [1, 2]) {
    const { times } = await inFreshProcess('first-calls', { specs: [spec], threads, budgetMs });
    const [{ firstMs, laterMs }] = times;
    rows.push({ threads, 'first ms': firstMs, 'later ms': laterMs, '× later': firstMs / laterMs });
  }
  return rows;
}

/** @param {Settings} settings */
async function startUp({ quick, only }) {
  const ways = ['import', 'require'].flatMap((loader) =>
    ['segdist', 'segdist/sync'].map((entry) => ({ loader, entry })),
  );
  const rows = await measureSelected(
    ways,
    ({ loader, entry }) => `start-up ${loader} ${entry}`,
    only,
    async (way, label) => {
      const runs = [];
      while (runs.length < (quick ? 1 : 9)) runs.push(await inFreshProcess('start-up', way));
      return {
        case: label,
        'loading ms': median(runs.map(({ loadMs }) => loadMs)),
        'to first result ms': median(runs.map(({ totalMs }) => totalMs)),
      };
    },
  );
  printTable('Loading to first small result, median of fresh processes (target: 25 ms)', rows);
}

/** @param {Settings} settings */
export async function run(settings) {
  const budgetMs = settings.quick ? 0 : 200;
  await section(
    settings,
    { name: 'threads', title: 'Two threads against one, compute-bound (target: 1.7)', shapes: COMPUTE_BOUND },
    (spec) => twoThreadsAgainstOne(spec, budgetMs),
  );
  await section(
    settings,
    {
      name: 'overhead',
      title: 'Two threads against one, small and medium (target: 1)',
      shapes: SMALL_TO_MEDIUM,
    },
    (spec) => twoThreadsAgainstOne(spec, budgetMs / 2),
  );
  await section(
    settings,
    { name: 'slices', title: 'Slices against sync (target: 0.9)', shapes: TYPICAL_CALLS },
    (spec) => slicesAgainstSync(spec, budgetMs),
  );
  await section(
    settings,
    { name: 'stalls', title: 'Long calls (targets: stall 16 ms, abort 50 ms)', shapes: LONG },
    responsiveness,
  );
  await section(
    settings,
    {
      name: 'first',
      title: 'A first large call against a later one',
      shapes: [...TYPICAL_CALLS, ...COMPUTE_BOUND, ...LONG],
    },
    (spec) => firstAgainstLater(spec, budgetMs),
  );
  await startUp(settings);
}
