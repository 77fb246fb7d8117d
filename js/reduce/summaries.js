// Summaries: the groups' states of a fold, kept to be merged with others and finished later.
// include/segdist/summary.h states their layout.
import { float64, sizeOf } from '../tensor/dtypes.js';
import { SD_GIVES_POSITION } from '../wasm/reduce.js';
import {
  sd_finish_summaries,
  sd_merge_summaries,
  sd_plan_summaries,
  sd_summary_doubles,
} from '../wasm/summary.js';
import { checkReducers, foldInto } from './fold.js';
import { deliverOutputs, makeOutputs } from './outputs.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Fold } from './fold.js'
 * @import { Reduction } from './reducers.js'
 */

/** @param {Reduction} reduction */
function outputsOf({ reducers }) {
  return {
    output_count: reducers.length,
    outputs: reducers.map(({ code }) => ({ reducer: code, dtype: float64.code })),
  };
}

/**
 * Refuses the reducers that have no summary.
 * @param {Call} call
 * @param {Reduction} reduction
 */
function checkSummarised(call, { reducers }) {
  const odd = reducers.find(({ traits }) => traits.selects || traits.gives === SD_GIVES_POSITION);
  if (odd) throw call.typeError(`${odd.name} needs all the values at once, so it cannot be accumulated`);
}

/**
 * How many doubles the summary of one cell has.
 * @param {Call} call
 * @param {Reduction} reduction
 */
export function summaryDoubles(call, reduction) {
  checkSummarised(call, reduction);
  return sd_summary_doubles(outputsOf(reduction));
}

/**
 * Writes a summary for each column of each of the fold's segments.
 * @param {Call} call
 * @param {Fold} fold
 * @param {Reduction} reduction
 * @param {number} at
 * @returns {Steps<void>}
 */
export function* foldSummaries(call, fold, reduction, at) {
  if (fold.dtype.parts === 2)
    throw call.typeError(`only real values can be accumulated, but these are ${fold.dtype.name}`);
  checkReducers(call, fold, reduction);
  if (fold.segments * fold.width === 0) return;
  fold.plan = (job, request) => sd_plan_summaries(job, request, at);
  yield* foldInto(call, fold, outputsOf(reduction).outputs, reduction);
}

/**
 * The job that merges each of the `groups` at `from` into the one at `into` that `ids` names, or else
 * into the one of its own number. No id occurs twice.
 * @param {Call} call
 * @param {Reduction} reduction
 * @param {{ into: number, from: number, ids?: number, groups: number, width: number }} merge
 */
export function mergeSummaries(call, reduction, { into, from, ids = 0, groups, width }) {
  const job = call.memory.job();
  sd_merge_summaries(job, { segments: groups, width, ...outputsOf(reduction) }, into, from, ids);
  return job;
}

/**
 * The results, as `scatter` gives them but with counts in float64.
 * @param {Call} call
 * @param {Reduction} reduction
 * @param {{ at: number, dtype: Dtype, shape: number[], grouped?: boolean }} summaries `dtype` is that of
 *   the values, and `shape` begins with the number of groups if they are `grouped`
 * @returns {Steps<unknown>}
 */
export function* finishSummaries(call, reduction, { at, dtype, shape, grouped = true }) {
  const hasFeatures = shape.length > Number(grouped);
  const { results, outputs } = makeOutputs(call, reduction, { dtype, shape, hasFeatures, counts: float64 });
  const { correction } = reduction;
  const job = call.memory.job();
  sd_finish_summaries(
    job,
    { segments: sizeOf(shape), width: 1, correction, output_count: outputs.length, outputs },
    at,
  );
  yield job;
  return yield* deliverOutputs(call, reduction, results);
}
