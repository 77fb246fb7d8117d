import { configure, info } from 'segdist';
import { timeChecked } from '../measure/session.js';

/**
 * A call's time, and its peak of wasm memory, which never shrinks.
 * @param {{ spec: import('../workloads/index.js').Spec, threads: number, budgetMs: number }} input
 */
export async function probe({ spec, threads, budgetMs }) {
  configure({ threads });
  const ms = await timeChecked(spec, budgetMs);
  return { ms, bytes: info().memory.reserved };
}
