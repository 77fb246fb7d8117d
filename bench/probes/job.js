import { configure } from 'segdist';
import { jobsOf } from '../jobs/index.js';
import { bestTime } from '../measure/timing.js';

/**
 * A contender's least time on a job, in ms, once its result has been checked.
 * @param {{ family: string, name: string, contender: string, threads: number }} input
 */
export async function probe({ family, name, contender, threads }) {
  configure({ threads });
  const job = (await jobsOf(family))[name];
  const input = await job.input();
  const run = await job.contenders[contender](input);
  if (typeof run === 'number') return run;
  let result;
  const ms = await bestTime(async () => (result = await run()), 1000);
  await job.check(result, input);
  return ms;
}
