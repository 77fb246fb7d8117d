// Softmax within segments: a fold for each segment's peak and sum, then a pass over the values.
import { wasm } from '../runtime/engine.js';
import { realOf, sizeOf } from '../tensor/dtypes.js';
import { operandAt } from '../tensor/operand.js';
import { foldInto } from './fold.js';
import { SOFTMAX_SCALE, SOFTMAX_SHIFT } from './reducers.js';
import { deliver, makeResult } from './results.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Fold, Output } from './fold.js'
 */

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
  const { width } = fold;
  // Even where every id is ignored, there are zeros to write.
  const segments = (fold.segments ||= 1);
  const outer = sizeOf(fold.outer);
  const results = fold.values.map(({ shape }) => makeResult(call, [...shape], dtype));
  if (outer * fold.rows * width > 0) {
    // Each is read twice, so JS values wait where their result will replace them.
    fold.values = fold.values.map((value, i) => {
      if (!value.data) return value;
      call.write(value, dtype, results[i].at);
      return operandAt(value.name, results[i]);
    });
    const outputs = [SOFTMAX_SHIFT, SOFTMAX_SCALE].map((code) => {
      const at = call.temporary(outer * segments * width * dtype.bytes);
      return /** @type {Output} */ ({
        code,
        kind: 'real',
        q: 0,
        at,
        dtype,
        run: 0,
        pitch: 0,
        nothing: 0,
        missing: 0,
      });
    });
    call.share = 0.5;
    yield* foldInto(call, fold, { skipNaN: false, correction: 0 }, outputs);
    const [shift, scale] = outputs;
    let ids = fold.grouping?.ids.at ?? 0;
    for (const [i, value] of fold.values.entries()) {
      const count = value.length / (outer * width);
      const job = call.job();
      wasm.sd_softmax(
        job,
        call.resident(value),
        outer,
        segments,
        width,
        ids,
        count,
        results[i].at,
        dtype.code,
        shift.at,
        scale.at,
      );
      yield job;
      ids += 4 * count;
    }
  }
  const delivered = [];
  for (const result of results) delivered.push(yield* deliver(call, result));
  return delivered;
}
