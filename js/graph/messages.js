// Moving values over a graph: pool, broadcast, graphSoftmax and propagate.
import { shown } from '../checks/errors.js';
import { pick } from '../ids/gather.js';
import { commonDtype, Fold, reduceAs } from '../reduce/fold.js';
import { PYG, readReduction, REDUCER_OPTIONS, TFGNN } from '../reduce/reducers.js';
import { softmax } from '../reduce/softmax.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { sizeOf } from '../tensor/dtypes.js';
import { checkVector, operandAt, readOperand, readReal, sameShape } from '../tensor/operand.js';
import { refuseOut } from '../tensor/results.js';
import { readGraph, totalOf } from './topology.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Options } from '../checks/arguments.js'
 * @import { ItemSet, Tag, Topology } from './topology.js'
 */

const SET_OPTIONS = computeOptions('edgeSet', 'nodeSet', 'value', 'feature');
const POOL_OPTIONS = new Set([...SET_OPTIONS, ...REDUCER_OPTIONS]);
const PROPAGATE_OPTIONS = computeOptions('edgeSet', 'value', 'feature', 'to', ...REDUCER_OPTIONS);

/**
 * The sets that a call names, and whether it names them in an array.
 * @typedef {{ topology: Topology, tag: Tag, sets: ItemSet[], listed: boolean }} Selection
 */

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {string} argument the name of the tag's
 * @param {unknown} tag
 * @param {Options} options
 * @returns {Selection}
 */
function select(call, g, argument, tag, { edgeSet, nodeSet }) {
  const topology = readGraph(call, 'g', g);
  if (tag !== 'source' && tag !== 'target' && tag !== 'context') {
    throw call.typeError(`${argument} is ${shown(tag)}, but must be 'source', 'target' or 'context'`);
  }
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
    throw call.typeError(
      `unknown ${kind} ${shown(name)}; the graph has ${[...known.keys()].join(', ') || 'none'}`,
    );
  });
  const receiver = topology.receiver(sets[0], tag);
  const odd = sets.find((set) => topology.receiver(set, tag) !== receiver);
  if (odd) {
    throw call.rangeError(
      `the ${tag} of ${odd.label} is ${topology.receiver(odd, tag).label}, but that of ${sets[0].label} is ${receiver.label}`,
    );
  }
  return { topology, tag, sets, listed };
}

/**
 * An option that has an entry for each set, as pairs of name and entry.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} option
 * @param {number | undefined} count how many sets there are, if they are named in an array
 * @returns {[string, unknown][]}
 */
function perSet(call, name, option, count) {
  if (count === undefined) return [[name, option]];
  if (!Array.isArray(option))
    throw call.typeError(`${name} is ${shown(option)}, but must be an array with an entry for each set`);
  if (option.length !== count)
    throw call.rangeError(`${name} has ${option.length} entries, but there are ${count} sets`);
  return Array.from(option, (entry, i) => [`${name}[${i}]`, entry]);
}

/**
 * The values of the items of each set, given or stored.
 * @param {Call} call
 * @param {ItemSet[]} sets
 * @param {boolean} listed
 * @param {Options} options
 */
function readValues(call, sets, listed, { value, feature }) {
  if ((value === undefined) === (feature === undefined))
    throw call.typeError('give one of value and feature');
  const values =
    feature === undefined
      ? perSet(call, 'value', value, listed ? sets.length : undefined).map(([name, input]) =>
          readOperand(call, name, input),
        )
      : sets.map(({ label, features }) => {
          const stored = features.get(feature);
          if (stored) return operandAt(`${label}.features.${feature}`, stored);
          throw call.typeError(
            `unknown feature ${shown(feature)}; ${label} has ${[...features.keys()].join(', ') || 'none'}`,
          );
        });
  for (const [i, { name, shape }] of values.entries()) {
    if (shape[0] !== sets[i].total) {
      throw call.rangeError(
        `${name} has shape [${shape}], but must have a row for each of the ${sets[i].total} items of ${sets[i].label}`,
      );
    }
    if (!sameShape(shape.slice(1), values[0].shape.slice(1))) {
      throw call.rangeError(
        `${name} has shape [${shape}], but ${values[0].name} has rows of shape [${values[0].shape.slice(1)}]`,
      );
    }
  }
  return values;
}

/**
 * @param {Call} call
 * @param {Selection} selection
 * @param {Operand[]} values
 * @param {'source' | 'target'} [sender]
 */
function foldOverSets(call, { topology, tag, sets }, values, sender) {
  const fold = new Fold(values, commonDtype(call, values), totalOf(sets), sizeOf(values[0].shape, 1));
  fold.grouping = topology.grouping(call, sets, tag, sender);
  fold.segments = fold.grouping.size;
  fold.repeat = fold.width;
  return fold;
}

/**
 * @param {Call} call
 * @param {Selection} selection
 * @param {unknown} weights
 */
function readWeights(call, { sets, listed }, weights) {
  return perSet(call, 'weights', weights, listed ? sets.length : undefined).map(([name, input]) =>
    readReal(call, name, input),
  );
}

/**
 * @param {Call} call
 * @param {Fold} fold
 * @param {import('../reduce/reducers.js').Reduction} reduction
 */
function reduceItems(call, fold, reduction) {
  const features = fold.values[0].shape.slice(1);
  return reduceAs(call, fold, reduction, [fold.segments, ...features], features.length > 0);
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} to
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* pool(call, g, to, op = 'sum', given) {
  const options = readOptions(call, given, POOL_OPTIONS);
  const reduction = readReduction(call, op, options, TFGNN);
  const selection = select(call, g, 'to', to, options);
  const { sets, listed } = selection;
  const fold = foldOverSets(call, selection, readValues(call, sets, listed, options));
  if (options.weights !== undefined) {
    fold.weights = readWeights(call, selection, options.weights);
    fold.weights.forEach((weights, i) =>
      checkVector(call, weights, sets[i].total, `items of ${sets[i].label}`),
    );
  }
  return yield* reduceItems(call, fold, reduction);
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* propagate(call, g, op = 'sum', given) {
  const options = readOptions(call, given, PROPAGATE_OPTIONS);
  const reduction = readReduction(call, op, options, PYG);
  const { to = 'target' } = options;
  if (to !== 'source' && to !== 'target')
    throw call.typeError(`to is ${shown(to)}, but must be 'source' or 'target'`);
  const selection = select(call, g, 'to', to, options);
  const { topology, sets, listed } = selection;
  const sender = to === 'target' ? 'source' : 'target';
  const values = readValues(
    call,
    sets.map((set) => topology.receiver(set, sender)),
    listed,
    options,
  );
  const fold = foldOverSets(call, selection, values, sender);
  if (options.weights !== undefined) {
    const weights = readWeights(call, selection, options.weights);
    const heads = weights[0].shape[1] ?? 1;
    for (const [i, { name, shape }] of weights.entries()) {
      const fits = heads === 1 || heads === values[0].shape[1];
      if (shape[0] !== sets[i].total || shape.length > 2 || (shape[1] ?? 1) !== heads || !fits) {
        const perHead = values[0].shape.length > 1 ? ` or [${sets[i].total},${values[0].shape[1]}]` : '';
        throw call.rangeError(
          `${name} has shape [${shape}], but must have shape [${sets[i].total}]${perHead}, alike for every set`,
        );
      }
    }
    fold.weights = weights;
    fold.repeat = fold.width / heads;
    fold.multiply = true;
  }
  return yield* reduceItems(call, fold, reduction);
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} from
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* broadcast(call, g, from, given) {
  const options = readOptions(call, given, SET_OPTIONS);
  const { topology, tag, sets, listed } = select(call, g, 'from', from, options);
  if (listed) refuseOut(call);
  const [value] = readValues(call, [topology.receiver(sets[0], tag)], false, options);
  const dtype = value.dtype.read;
  const table = { source: call.inputs.resident(value, dtype), shape: value.shape, dtype, axis: 0 };
  const delivered = [];
  for (const [i, set] of sets.entries()) {
    const { ids } = topology.grouping(call, [set], tag);
    call.progress.share = 0.95 / (sets.length - i);
    delivered.push(yield* pick(call, table, ids.at, ids.shape));
  }
  return listed ? delivered : delivered[0];
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} per
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* graphSoftmax(call, g, per, given) {
  const options = readOptions(call, given, SET_OPTIONS);
  const selection = select(call, g, 'per', per, options);
  const { sets, listed } = selection;
  if (listed) refuseOut(call);
  const results = yield* softmax(
    call,
    foldOverSets(call, selection, readValues(call, sets, listed, options)),
  );
  return listed ? results : results[0];
}
