// Runs in Node and in browsers.
import { configure, info } from 'segdist';
import { openSession } from '../measure/session.js';
import { bestTime, timeOf } from '../measure/timing.js';

/**
 * The time of the first call of each kind, and of later ones. The check comes second, as it would warm the code.
 * @param {{ specs: import('../workloads/index.js').Spec[], threads: number, budgetMs: number }} input
 */
export async function probe({ specs, threads, budgetMs }) {
  configure({ threads });
  // This compiles the module, which the time to a first small result accounts for.
  const { relaxedSimd } = info();
  const times = [];
  for (const spec of specs) {
    const session = await openSession(spec);
    const firstMs = await timeOf(session.call);
    await session.check();
    times.push({ firstMs, laterMs: await bestTime(session.call, budgetMs) });
    session.close();
  }
  return { times, relaxedSimd, threads: info().threads };
}
