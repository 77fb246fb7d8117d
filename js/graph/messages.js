// The verb `messages`: a row for each edge.
import { computeOptions, readOptions } from '../runtime/options.js';
import { sizeOf } from '../tensor/dtypes.js';
import { deliver, makeResult, refuseOut } from '../tensor/results.js';
import { sd_plan_messages } from '../wasm/graph.js';
import { findDegreeRoots } from './degrees.js';
import { MESSAGE_OPTIONS, readMessage } from './message-options.js';
import { describeMessage, stageMessage } from './message.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = computeOptions(...MESSAGE_OPTIONS);

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* messages(call, g, given) {
  const message = stageMessage(call, readMessage(call, g, readOptions(call, given, OPTIONS)));
  const { edges, rowShape, dtype } = message;
  if (edges.listed) refuseOut(call);
  const results = edges.sets.map(({ total }) => makeResult(call, [total, ...rowShape], dtype));
  const roots = message.normalize ? yield* findDegreeRoots(call, edges, message.weights, []) : undefined;
  const request = { message: describeMessage(call, message, roots), first: 0, dtype: dtype.code };
  const delivered = [];
  for (const [i, result] of results.entries()) {
    const [count] = result.shape;
    if (sizeOf(result.shape) > 0) {
      const job = call.memory.job();
      sd_plan_messages(job, { ...request, count, out: result.at });
      call.progress.share = 0.95 / (results.length - i);
      yield job;
    }
    request.first += count;
    delivered.push(yield* deliver(call, result));
  }
  return edges.listed ? delivered : delivered[0];
}
