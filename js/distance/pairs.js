// Distances between rows that two lists pick, as along the edges of a graph.
import { sameValues } from '../tensor/operand.js';
import { SD_PAIRED, sd_plan_pairwise } from '../wasm/pairwise.js';
import { admitRows, checkSameWidth, measuredAs, widthOf } from './rows.js';
import { MetricSpace } from './space.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Metric } from './metrics.js'
 */

/**
 * @typedef {object} PairLists
 * @property {number} xRows the address of `count` int32 row numbers, which have been checked
 * @property {number} yRows
 * @property {number} count
 * @property {number} out the address of the distances, `[count, heads]`
 */

/**
 * Brings in and checks two operands of shape `[rows, width]`, or `[rows, heads, width]` with the same heads.
 * @param {Call} call
 * @param {Metric} metric
 * @param {Operand} a
 * @param {Operand} b
 * @returns {Steps<{ dtype: Dtype, plan: (lists: PairLists) => number }>} `plan` gives a job to yield
 */
export function* preparePairs(call, metric, a, b) {
  const x = admitRows(call, metric, a);
  const y = sameValues(a, b) ? x : admitRows(call, metric, b);
  const width = widthOf(x);
  checkSameWidth(call, { name: x.name, width }, { name: y.name, width: widthOf(y) });
  const space = new MetricSpace(metric, measuredAs(x, y), width);
  const bringIn = (/** @type {Operand} */ rows) => ({
    source: call.inputs.resident(rows, space.stored),
    count: rows.length / width,
  });
  const ofX = bringIn(x);
  const ofY = y === x ? ofX : bringIn(y);
  yield* space.check(call, ofX.source, ofX.count);
  if (y !== x) yield* space.check(call, ofY.source, ofY.count);
  // Single pairs need no Cholesky factor.
  yield* space.prepare(call, { pairs: 0 });
  return {
    dtype: space.dtype,
    plan({ xRows, yRows, count, out }) {
      const job = call.memory.job();
      sd_plan_pairwise(job, {
        space: space.request,
        form: SD_PAIRED,
        x: { ...ofX, list: xRows },
        y: { ...ofY, list: yRows },
        pairs: count,
        heads: x.shape.length === 3 ? x.shape[1] : 1,
        out,
      });
      return job;
    },
  };
}
