import { configure, info } from 'segdist';
import { compareWithPlain } from '../measure/session.js';

/**
 * A call's time beside the plain loop's and the copy's, and its peak of wasm memory, which never shrinks.
 * @param {{ spec: import('../workloads/index.js').Spec, threads: number, budgetMs: number }} input
 */
export async function probe({ spec, threads, budgetMs }) {
  configure({ threads });
  const times = await compareWithPlain(spec, budgetMs);
  return { ...times, bytes: info().memory.reserved };
}
