// The options that define a message, for `propagate` and `messages`:
//
//   weight × activation(value[sender] + receiverValue[receiver] + edgeValue[edge])
import { shown } from '../checks/errors.js';
import { ACTIVATION_OPTIONS, readActivation } from '../layers/activation.js';
import { commonDtype } from '../reduce/fold.js';
import { realOf } from '../tensor/dtypes.js';
import { readReal } from '../tensor/operand.js';
import { checkWithinOneNodeSet } from './edge-sets.js';
import { readReceiverValues, selectEdges } from './ends.js';
import { checkRows, readPerSet, readValues } from './selection.js';
import { endToEnd, stackRows } from './staging.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { EdgeSelection } from './ends.js'
 * @import { Stack } from './staging.js'
 */

export const MESSAGE_OPTIONS = [
  'edgeSet',
  'to',
  'value',
  'feature',
  'receiverValue',
  'edgeValue',
  'weights',
  'normalize',
  ...ACTIVATION_OPTIONS,
];

/**
 * The operands of an option are those of all the edge sets, end to end; none if it was not given.
 * @typedef {object} Message
 * @property {EdgeSelection} edges
 * @property {number[]} rowShape
 * @property {Stack} values
 * @property {Stack} receiverValues
 * @property {Operand[]} edgeValues
 * @property {Operand[]} weights
 * @property {{ kind: number, slope: number }} activation
 * @property {boolean} normalize
 * @property {Dtype} dtype that the three values are read as together
 */

/**
 * How many weights or flags each edge has.
 * @param {Operand[]} factors
 */
export function headsOf(factors) {
  return factors[0]?.shape[1] ?? 1;
}

/**
 * Reads an option that has a number for each edge, or one for each head of each edge.
 * @param {Call} call
 * @param {EdgeSelection} edges
 * @param {number[]} rowShape of a message, whose first axis counts the heads
 * @param {string} name
 * @param {unknown} option
 */
export function readEdgeFactors(call, edges, rowShape, name, option) {
  if (option === undefined) return [];
  const factors = readPerSet(call, edges, name, option, readReal);
  const heads = headsOf(factors);
  const fits = heads === 1 || heads === rowShape[0];
  for (const [i, factor] of factors.entries()) {
    const [{ shape }, { total }] = [factor, edges.sets[i]];
    if (fits && shape[0] === total && shape.length <= 2 && (shape[1] ?? 1) === heads) continue;
    const perHead = rowShape.length > 0 ? ` or [${total},${rowShape[0]}]` : '';
    throw call.rangeError(
      `${factor.name} has shape [${shape}], but must have shape [${total}]${perHead}, alike for every set`,
    );
  }
  return endToEnd(call, factors);
}

/**
 * @param {Call} call
 * @param {EdgeSelection} edges
 * @param {unknown} normalize
 */
function readNormalize(call, { sets }, normalize) {
  if (normalize === undefined) return false;
  if (normalize !== 'symmetric')
    throw call.typeError(`normalize is ${shown(normalize)}, but must be 'symmetric'`);
  for (const set of sets) checkWithinOneNodeSet(call, 'normalize', set);
  return true;
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {Options} options
 * @returns {Message}
 */
export function readMessage(call, g, options) {
  const edges = selectEdges(call, g, options);
  const { receiverValue, edgeValue } = options;
  const values = readValues(call, edges.senders, options);
  const [model] = values;
  const rowShape = model.shape.slice(1);
  const receiverValues =
    receiverValue === undefined ? [] : readReceiverValues(call, edges, receiverValue, model);
  const edgeValues =
    edgeValue === undefined
      ? []
      : checkRows(call, readPerSet(call, edges, 'edgeValue', edgeValue), edges.sets, model);
  const dtype = commonDtype(call, [...values, ...receiverValues, ...edgeValues]);
  if (dtype.parts === 2 && options.activation !== undefined)
    throw call.typeError(`an activation needs real values, but these are ${dtype.name}`);
  return {
    edges,
    rowShape,
    values: stackRows(call, values, dtype),
    receiverValues: stackRows(call, receiverValues, dtype),
    edgeValues: endToEnd(call, edgeValues, dtype),
    weights: readEdgeFactors(call, edges, rowShape, 'weights', options.weights),
    activation: readActivation(call, options, realOf(dtype)),
    normalize: readNormalize(call, edges, options.normalize),
    dtype,
  };
}
