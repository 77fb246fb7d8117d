// Each scenario replaces Worker before it loads the library.
import { syncBuiltinESMExports } from 'node:module';
import threads from 'node:worker_threads';
import { bitMismatch } from '../support/compare.js';

const { Worker } = threads;
const started = [];
/** Each gives the script that a worker runs in place of the library's. */
const SCRIPTS = {
  works: (script) => script,
  'cannot be constructed': () => {
    throw new Error('no threads here');
  },
  'throws on start': () => "throw new Error('broken')",
  'exits on start': () => 'process.exit(1)',
  'never becomes ready': () => 'setInterval(() => {}, 1000)',
  // A worker counts each step with Atomics.add.
  'throws mid-job': (script) => `Atomics.add = () => { throw new Error('broken'); };\n${script}`,
  'exits mid-job': (script) => `Atomics.add = () => process.exit(1);\n${script}`,
};

async function load(behaviour, edges = 6000) {
  // One death is enough, and a blocked caller waits long for each.
  const scriptOf = () => SCRIPTS[behaviour.endsWith('mid-job') && started.length ? 'works' : behaviour];
  threads.Worker = class extends Worker {
    constructor(script, options) {
      super(scriptOf()(script), options);
      started.push(this);
    }
  };
  syncBuiltinESMExports();
  const entries = { segdist: await import('segdist'), 'segdist/sync': await import('segdist/sync') };
  const { configure, info } = entries.segdist;
  const call = (await import('../support/workloads.js')).createLongCall(edges);
  configure({ threads: 1 });
  const expected = call(entries['segdist/sync']);
  const before = info().memory.used;
  configure({ threads: 2 });
  async function attempt(entry, options) {
    try {
      return bitMismatch(await call(entries[entry], options), expected) ?? 'right';
    } catch (error) {
      return error.message;
    }
  }
  return { attempt, leaked: () => info().memory.used - before };
}

export async function countStarted() {
  const { attempt } = await load('works');
  const { sum } = await import('segdist');
  await sum([1, 2, 3]);
  const afterSmallCall = started.length;
  const outcomes = [await attempt('segdist'), await attempt('segdist'), await attempt('segdist')];
  return { afterSmallCall, afterLongCalls: started.length, outcomes };
}

export async function failToStart(behaviour, entry) {
  const { attempt, leaked } = await load(behaviour);
  return { outcomes: [await attempt(entry), await attempt(entry)], leaked: leaked() };
}

/** Calls until the first worker has taken work and died, then once more. */
export async function dieMidJob(behaviour, entry) {
  const { attempt, leaked } = await load(behaviour);
  const outcomes = [await attempt(entry)];
  while (started[0].threadId !== -1) {
    outcomes.push(await attempt(entry));
    await new Promise(setImmediate);
  }
  return { outcomes, next: await attempt(entry), leaked: leaked() };
}

export async function terminateMidJob() {
  const { attempt, leaked } = await load('works', 30_000);
  await attempt('segdist');
  const doomed = [...started];
  const outcome = await attempt('segdist', {
    onProgress: () => doomed.splice(0).forEach((worker) => worker.terminate()),
  });
  return { outcomes: [outcome], next: await attempt('segdist'), leaked: leaked() };
}

/** Starts an async call from within two sync ones, which have taken both workers. */
export async function beginWithinSyncCalls() {
  const { attempt, leaked } = await load('works');
  for (let i = 0; i < 3; i++) await attempt('segdist');
  const outcomes = [];
  const nest = ([entry, ...rest]) => {
    let next = rest.length ? () => nest(rest) : undefined;
    const onProgress = () => {
      const begin = next;
      next = undefined;
      begin?.();
    };
    outcomes.push(attempt(entry, { onProgress }));
  };
  nest(['segdist/sync', 'segdist/sync', 'segdist']);
  return { outcomes: await Promise.all(outcomes), leaked: leaked() };
}
