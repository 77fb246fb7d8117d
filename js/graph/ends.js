// Which end of the edges sends and which receives, and the receivers' values.
import { shown } from '../checks/errors.js';
import { readOperand } from '../tensor/operand.js';
import { checkRows, readPerSet, select } from './selection.js';
import { endOf } from './sets.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Selection } from './selection.js'
 * @import { EndName, ItemSet } from './sets.js'
 */

/**
 * Edge sets that reach one node set, `shared`, at the end `tag`. Their other end is `from`, where
 * each has its own node set in `senders`.
 * @typedef {Selection & { tag: EndName, from: EndName, senders: { sets: ItemSet[], listed: boolean } }} EdgeSelection
 */

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {Options} options
 * @returns {EdgeSelection}
 */
export function selectEdges(call, g, options) {
  const { to = 'target' } = options;
  if (to !== 'source' && to !== 'target')
    throw call.typeError(`to is ${shown(to)}, but must be 'source' or 'target'`);
  const { topology, sets, shared, listed } = select(call, g, 'to', to, options);
  const from = to === 'target' ? 'source' : 'target';
  const senders = { sets: sets.map((set) => endOf(set, from).nodes), listed };
  return { topology, sets, shared, listed, tag: to, from, senders };
}

/**
 * The receivers' values for each edge set. All sets have the same receivers, so one tensor may serve
 * for all. An array of tensors differs from one in nested arrays by having an axis more.
 * @param {Call} call
 * @param {EdgeSelection} edges
 * @param {unknown} option
 * @param {Operand} model whose rows they must be shaped like
 */
export function readReceiverValues(call, edges, option, model) {
  const name = 'receiverValue';
  const first = edges.listed && Array.isArray(option) ? option[0] : undefined;
  const perSet =
    first &&
    typeof first === 'object' &&
    readOperand(call, `${name}[0]`, first).shape.length >= model.shape.length;
  const operands = perSet
    ? readPerSet(call, edges, name, option)
    : new Array(edges.sets.length).fill(readOperand(call, name, option));
  return checkRows(call, operands, new Array(operands.length).fill(edges.shared), model);
}
