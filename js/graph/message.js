// A message as the kernels take it: its inputs in wasm memory, with the edge sets end to end.
import { realOf, sizeOf } from '../tensor/dtypes.js';
import { headsOf } from './message-options.js';
import { stageAll } from './staging.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Message } from './message-options.js'
 * @import { Stack } from './staging.js'
 */

/**
 * The same message, with every input in wasm memory. Node values are read many times, so they are converted first.
 * @param {Call} call
 * @param {Message} message
 * @returns {Message}
 */
export function stageMessage(call, message) {
  const dtype = message.dtype.parts === 2 ? message.dtype : realOf(message.dtype);
  const stage = (/** @type {Stack} */ stack) => ({ ...stack, pieces: stageAll(call, stack.pieces, dtype) });
  return {
    ...message,
    dtype,
    values: stage(message.values),
    receiverValues: stage(message.receiverValues),
    edgeValues: stageAll(call, message.edgeValues),
    weights: stageAll(call, message.weights),
  };
}

/**
 * A source of some operands end to end, or 0 for none.
 * @param {Call} call
 * @param {Operand[]} operands
 */
function sourceOf(call, operands) {
  return operands.reduceRight((next, operand) => call.inputs.resident(operand, operand.dtype, next), 0);
}

/**
 * The fields of an `sd_message`.
 * @param {Call} call
 * @param {Message} message staged
 * @param {{ at: number, heads: number }} [roots]
 */
export function describeMessage(call, message, roots) {
  const { topology, sets, shared, tag, from } = message.edges;
  const { values, receiverValues } = message;
  const shifts = receiverValues.pieces.length > 0 ? receiverValues.firstRows : undefined;
  return {
    senders: topology.ids(call, sets, from, values.firstRows),
    receivers: topology.ids(call, sets, tag, shifts),
    values: sourceOf(call, values.pieces),
    receiver_values: sourceOf(call, receiverValues.pieces),
    edge_values: sourceOf(call, message.edgeValues),
    width: sizeOf(message.rowShape) * message.dtype.parts,
    activation: message.activation,
    heads: roots?.heads ?? headsOf(message.weights),
    weights: sourceOf(call, message.weights),
    degree_roots: roots?.at ?? 0,
    nodes: shared.total,
  };
}
