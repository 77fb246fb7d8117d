// Runs in Node and in browsers.
import { configure } from 'segdist';
import { compareWithPlain } from '../measure/session.js';

/**
 * Each case's times, or why it failed.
 * @param {{ specs: import('../workloads/index.js').Spec[], threads: number, budgetMs: number }} input
 */
export async function probe({ specs, threads, budgetMs }) {
  configure({ threads });
  const outcomes = [];
  for (const spec of specs) outcomes.push(await compareWithPlain(spec, budgetMs).catch(String));
  return outcomes;
}
