// Softmax within segments. Each value's exponential is taken once, between a fold for the peaks and one for the sums.
import { realOf, sizeOf } from '../tensor/dtypes.js';
import { operandAt } from '../tensor/operand.js';
import { deliver, makeResult } from '../tensor/results.js';
import { SD_MAX, SD_SUM } from '../wasm/reduce.js';
import { SD_EXPONENTIATE, SD_NORMALISE, sd_softmax } from '../wasm/softmax.js';
import { foldInto } from './fold.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Placed } from '../tensor/resident.js'
 * @import { Fold } from './fold.js'
 */

/**
 * Folds the values into a table, and writes the pass of each with its segment's entry to the results.
 * The results are then the fold's values.
 * @param {Call} call
 * @param {Fold} fold
 * @param {{ reducer: number, pass: number, table: number }} stage
 * @param {Placed[]} results
 * @returns {Steps<void>}
 */
function* foldAndApply(call, fold, { reducer, pass, table }, results) {
  const { width, segments } = fold;
  const { dtype } = results[0];
  const outer = sizeOf(fold.outer);
  call.progress.share = 0.25;
  yield* foldInto(call, fold, [{ reducer, out: table, dtype: dtype.code }]);
  let ids = fold.grouping?.ids.at ?? 0;
  for (const [i, value] of fold.values.entries()) {
    const count = value.length / (outer * width);
    const job = call.memory.job();
    const x = call.inputs.resident(value);
    sd_softmax(job, {
      pass,
      x,
      ids,
      table,
      outer,
      count,
      segments,
      width,
      out: results[i].at,
      dtype: dtype.code,
    });
    call.progress.share = 0.5 / results.length;
    yield job;
    ids += 4 * count;
  }
  fold.values = fold.values.map(({ name }, i) => operandAt(name, results[i]));
  fold.dtype = dtype;
}

/**
 * One result for each of the fold's values.
 * @param {Call} call
 * @param {Fold} fold with a grouping
 * @returns {Steps<unknown[]>}
 */
export function* softmax(call, fold) {
  if (fold.dtype.parts === 2)
    throw call.typeError(`softmax needs real values, but these are ${fold.dtype.name}`);
  const dtype = realOf(fold.dtype);
  // Even where every id is ignored, there are zeros to write.
  fold.segments ||= 1;
  const cells = sizeOf(fold.outer) * fold.width;
  const results = fold.values.map(({ shape }) => makeResult(call, [...shape], dtype));
  if (cells * fold.rows > 0) {
    // Each is read twice, so JS values wait where their result will replace them.
    fold.values = fold.values.map((value, i) => {
      if (value.inWasm) return value;
      call.inputs.write(value, dtype, results[i].at);
      return operandAt(value.name, results[i]);
    });
    const table = call.memory.temporary(cells * fold.segments * dtype.bytes);
    yield* foldAndApply(call, fold, { reducer: SD_MAX, pass: SD_EXPONENTIATE, table }, results);
    yield* foldAndApply(call, fold, { reducer: SD_SUM, pass: SD_NORMALISE, table }, results);
  }
  const delivered = [];
  for (const result of results) delivered.push(yield* deliver(call, result));
  return delivered;
}
