// The root of the total weight that each node receives, by which `normalize` divides.
import { Fold, foldInto } from '../reduce/fold.js';
import { float64 } from '../tensor/dtypes.js';
import { sd_plan_degree_roots } from '../wasm/graph.js';
import { SD_COUNT, SD_SUM } from '../wasm/reduce.js';
import { headsOf } from './message-options.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { EdgeSelection } from './ends.js'
 */

/**
 * @param {Call} call
 * @param {EdgeSelection} edges
 * @param {Operand[]} weights empty if each edge counts 1
 * @param {Operand[]} mask empty if every edge counts
 * @returns {Steps<{ at: number, heads: number }>} float64 `[nodes, heads]`
 */
export function* findDegreeRoots(call, { topology, sets, tag }, weights, mask) {
  const grouping = topology.grouping(call, sets, tag);
  // Without weights, any values of the right shape will do to be counted.
  const values = [weights, mask].find(({ length }) => length > 0) ?? [grouping.ids];
  const heads = headsOf(values);
  if (heads === 1 && headsOf(mask) > 1)
    throw call.rangeError('with normalize, a mask for each head needs weights for each head, or none');
  const fold = new Fold(values, float64, grouping.ids.length, heads);
  fold.grouping = grouping;
  fold.segments = grouping.size;
  if (mask.length) fold.mask = { operands: mask, repeat: heads / headsOf(mask) };
  const at = call.memory.temporary(float64.bytes * grouping.size * heads);
  if (grouping.size * heads > 0) {
    call.progress.share = 0.1;
    yield* foldInto(call, fold, [
      { reducer: weights.length ? SD_SUM : SD_COUNT, out: at, dtype: float64.code },
    ]);
    const job = call.memory.job();
    sd_plan_degree_roots(job, at, grouping.size * heads);
    call.progress.share = 0.01;
    yield job;
  }
  return { at, heads };
}
