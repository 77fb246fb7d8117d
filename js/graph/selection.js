// The sets that a call names, and the tensors that it gives for each.
import { shown } from '../checks/errors.js';
import { operandAt, readOperand, sameShape } from '../tensor/operand.js';
import { mapDistinct } from './staging.js';
import { readGraph } from './topology.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { ItemSet, Tag } from './sets.js'
 * @import { Topology } from './topology.js'
 */

/**
 * @typedef {object} Selection
 * @property {Topology} topology
 * @property {Tag} tag
 * @property {ItemSet[]} sets
 * @property {ItemSet} shared the set that they all reach by the tag
 * @property {boolean} listed whether they were named in an array, so that inputs and results are arrays too
 */

/** @param {Map<string, unknown>} map */
function namesIn(map) {
  return [...map.keys()].join(', ') || 'none';
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {string} argument what the verb calls its tag
 * @param {unknown} tag
 * @param {Options} options
 * @returns {Selection}
 */
export function select(call, g, argument, tag, { edgeSet, nodeSet }) {
  const topology = readGraph(call, 'g', g);
  if (tag !== 'source' && tag !== 'target' && tag !== 'context')
    throw call.typeError(`${argument} is ${shown(tag)}, but must be 'source', 'target' or 'context'`);
  if (nodeSet !== undefined && edgeSet !== undefined)
    throw call.typeError('edgeSet and nodeSet conflict; give one of them');
  if (nodeSet !== undefined && tag !== 'context')
    throw call.typeError(`nodeSet goes with 'context', but ${argument} is '${tag}'`);
  const [kind, known] =
    nodeSet === undefined ? ['edgeSet', topology.edgeSets] : ['nodeSet', topology.nodeSets];
  let names = nodeSet ?? edgeSet;
  if (names === undefined) {
    if (tag === 'context') throw call.typeError("'context' needs edgeSet or nodeSet");
    if (known.size !== 1)
      throw call.typeError(`edgeSet is missing, but the graph has ${known.size} edge sets`);
    [names] = known.keys();
  }
  const listed = Array.isArray(names);
  if (listed && names.length === 0) throw call.typeError(`${kind} is an empty array, but must name a set`);
  const sets = Array.from(listed ? names : [names], (name) => {
    const set = known.get(name);
    if (set) return set;
    throw call.typeError(`unknown ${kind} ${shown(name)}; the graph has ${namesIn(known)}`);
  });
  const shared = topology.setAt(sets[0], tag);
  const odd = sets.find((set) => topology.setAt(set, tag) !== shared);
  if (odd) {
    throw call.rangeError(
      `the ${tag} of ${odd.label} is ${topology.setAt(odd, tag).label}, but that of ${sets[0].label} is ${shared.label}`,
    );
  }
  return { topology, tag, sets, shared, listed };
}

/**
 * Reads an option that has a tensor for each set. One that is given for several sets is read once.
 * @param {Call} call
 * @param {Pick<Selection, 'sets' | 'listed'>} selection
 * @param {string} name
 * @param {unknown} option
 * @param {(call: Call, name: string, input: unknown) => Operand} [read]
 */
export function readPerSet(call, { sets, listed }, name, option, read = readOperand) {
  if (!listed) return [read(call, name, option)];
  if (!Array.isArray(option))
    throw call.typeError(`${name} is ${shown(option)}, but must be an array with an entry for each set`);
  if (option.length !== sets.length)
    throw call.rangeError(`${name} has ${option.length} entries, but there are ${sets.length} sets`);
  return mapDistinct(option, (input, i) => read(call, `${name}[${i}]`, input));
}

/**
 * @param {Call} call
 * @param {ItemSet[]} sets
 * @param {string} feature
 */
function readFeature(call, sets, feature) {
  return mapDistinct(sets, ({ label, features }) => {
    const stored = features.get(feature);
    if (stored) return operandAt(`${label}.features.${feature}`, stored);
    throw call.typeError(`unknown feature ${shown(feature)}; ${label} has ${namesIn(features)}`);
  });
}

/**
 * Checks that each operand has a row for each item of its set, shaped like the rows of `model`.
 * @param {Call} call
 * @param {Operand[]} operands
 * @param {ItemSet[]} sets
 * @param {Operand} model
 */
export function checkRows(call, operands, sets, model) {
  const rowShape = model.shape.slice(1);
  for (const [i, { name, shape }] of operands.entries()) {
    const { total, label } = sets[i];
    if (shape[0] !== total) {
      throw call.rangeError(
        `${name} has shape [${shape}], but must have a row for each of the ${total} items of ${label}`,
      );
    }
    if (!sameShape(shape.slice(1), rowShape))
      throw call.rangeError(
        `${name} has shape [${shape}], but ${model.name} has rows of shape [${rowShape}]`,
      );
  }
  return operands;
}

/**
 * The values of the items of each set, given or stored.
 * @param {Call} call
 * @param {Pick<Selection, 'sets' | 'listed'>} owners
 * @param {Options} options
 */
export function readValues(call, owners, { value, feature }) {
  if ((value === undefined) === (feature === undefined))
    throw call.typeError('give one of value and feature');
  const values =
    feature === undefined
      ? readPerSet(call, owners, 'value', value)
      : readFeature(call, owners.sets, feature);
  return checkRows(call, values, owners.sets, values[0]);
}
