// The verb `propagate`: folds the messages that arrive at each node.
import { PYG, readReduction, REDUCER_OPTIONS } from '../reduce/reducers.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { SD_MESSAGE_PRODUCER_BYTES, sd_message_producer_init } from '../wasm/graph.js';
import { findDegreeRoots } from './degrees.js';
import { headsOf, MESSAGE_OPTIONS, readEdgeFactors, readMessage } from './message-options.js';
import { describeMessage, stageMessage } from './message.js';
import { foldOverSets, reduceItems } from './pool.js';
import { stageAll } from './staging.js';

/**
 * @import { Fold } from '../reduce/fold.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Message } from './message-options.js'
 */

const OPTIONS = computeOptions(...MESSAGE_OPTIONS, ...REDUCER_OPTIONS);

/**
 * A fold of each sender's row times the edge's weight, which it can do by itself.
 * @param {Call} call
 * @param {Message} message
 * @param {Operand[]} mask
 */
function foldOfSenders(call, { edges, values, weights }, mask) {
  const { pieces, firstRows } = values;
  const fold = foldOverSets(call, edges, pieces, edges.topology.ids(call, edges.sets, edges.from, firstRows));
  const factorsOf = (/** @type {Operand[]} */ operands) =>
    operands.length ? { operands, repeat: fold.width / headsOf(operands) } : undefined;
  fold.weights = factorsOf(weights);
  fold.mask = factorsOf(mask);
  fold.multiply = weights.length > 0;
  return fold;
}

/**
 * A fold that is handed its rows or its weights as they are computed.
 * @param {Call} call
 * @param {Message} given
 * @param {Operand[]} givenMask
 * @returns {Steps<Fold>}
 */
function* foldOfMessages(call, given, givenMask) {
  const [message, mask] = [stageMessage(call, given), stageAll(call, givenMask)];
  const roots = message.normalize
    ? yield* findDegreeRoots(call, message.edges, message.weights, mask)
    : undefined;
  const fold = foldOfSenders(call, message, mask);
  if (roots) {
    fold.weights = { operands: [], repeat: fold.width / roots.heads };
    fold.multiply = true;
  }
  const description = describeMessage(call, message, roots);
  const isShifted = message.receiverValues.firstRows.some((row) => row > 0);
  fold.producer = ({ offsets, order, through }) => {
    const producer = call.memory.descriptor(SD_MESSAGE_PRODUCER_BYTES);
    sd_message_producer_init(producer, description, order, through, isShifted ? 0 : offsets);
    return producer;
  };
  return fold;
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* propagate(call, g, op = 'sum', given) {
  const options = readOptions(call, given, OPTIONS);
  const reduction = readReduction(call, op, options, PYG);
  const message = readMessage(call, g, options);
  const mask = readEdgeFactors(call, message.edges, message.rowShape, 'mask', options.mask);
  const { receiverValue, edgeValue, activation, normalize } = options;
  const computed = [receiverValue, edgeValue, activation, normalize].some((option) => option !== undefined);
  const fold = computed ? yield* foldOfMessages(call, message, mask) : foldOfSenders(call, message, mask);
  return yield* reduceItems(call, fold, reduction);
}
