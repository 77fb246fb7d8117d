// The verb `mergeGraphs`: several graphs as the components of one.
import { shown } from '../checks/errors.js';
import { commonDtype } from '../reduce/fold.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { operandAt, sameShape, writeEndToEnd } from '../tensor/operand.js';
import { endOf, itemSet, totalOf } from './sets.js';
import { Graph, readGraph, Topology, writeEnds } from './topology.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Placed } from '../tensor/resident.js'
 * @import { End, EndName, ItemSet } from './sets.js'
 */

const OPTIONS = handleOptions();

/**
 * What must agree between graphs that are merged, as phrases that an error can quote.
 * @param {Topology} topology
 */
function schemaOf({ nodeSets, edgeSets, context }) {
  return new Set(
    [...nodeSets.values(), ...edgeSets.values(), context].flatMap(({ label, ends, features }) => [
      ends ? `${label} from ${ends.source.nodes.name} to ${ends.target.nodes.name}` : label,
      ...[...features.keys()].map((name) => `${label}.features.${name}`),
    ]),
  );
}

/**
 * @param {Call} call
 * @param {Topology[]} parts
 */
function checkSchemas(call, parts) {
  const first = schemaOf(parts[0]);
  for (const [i, part] of parts.entries()) {
    const own = schemaOf(part);
    const odd = [...own, ...first].find((entry) => own.has(entry) !== first.has(entry));
    if (odd)
      throw call.typeError(
        `graphs[0] and graphs[${i}] must have one schema, but only one of them has ${odd}`,
      );
  }
}

/**
 * @param {Call} call
 * @param {Store} store
 * @param {ItemSet[]} parts
 * @param {string} name
 * @returns {Placed}
 */
function mergeFeature(call, store, parts, name) {
  const pieces = parts.map(({ label, features }, i) =>
    operandAt(`graphs[${i}].${label}.features.${name}`, /** @type {Placed} */ (features.get(name))),
  );
  const dtype = commonDtype(call, pieces);
  const rowShape = pieces[0].shape.slice(1);
  const odd = pieces.find(({ shape }) => !sameShape(shape.slice(1), rowShape));
  if (odd) {
    throw call.rangeError(
      `${odd.name} has shape [${odd.shape}], but that of graphs[0] has rows of shape [${rowShape}]`,
    );
  }
  return writeEndToEnd(call, pieces, { shape: [totalOf(parts), ...rowShape], dtype, store });
}

/**
 * @param {Call} call
 * @param {Store} store
 * @param {ItemSet[]} parts
 */
function mergeSets(call, store, parts) {
  const [{ name, label, features }] = parts;
  const sizes = parts.flatMap((part) => part.sizes);
  const set = itemSet(call, name, label, sizes);
  for (const feature of features.keys()) set.features.set(feature, mergeFeature(call, store, parts, feature));
  return set;
}

/**
 * @param {Call} call
 * @param {Topology} merged
 * @param {ItemSet[]} parts
 * @param {EndName} end
 * @returns {End}
 */
function mergeEnds(call, merged, parts, end) {
  const ids = merged.store.allocate(4 * totalOf(parts));
  let [out, shift] = [ids, 0];
  for (const part of parts) {
    writeEnds(call, part, end, shift, out);
    out += 4 * part.total;
    shift += endOf(part, end).nodes.total;
  }
  return { nodes: /** @type {ItemSet} */ (merged.nodeSets.get(endOf(parts[0], end).nodes.name)), ids };
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<Graph>}
 */
// eslint-disable-next-line require-yield -- every verb returns a generator, and this one only copies its inputs
export function* mergeGraphs(call, input, given) {
  readOptions(call, given, OPTIONS);
  if (!Array.isArray(input))
    throw call.typeError(`graphs is ${shown(input)}, but must be an array of graphs`);
  if (input.length === 0) throw call.rangeError('graphs is empty, but must have a graph');
  const parts = Array.from(input, (part, i) => readGraph(call, `graphs[${i}]`, part));
  checkSchemas(call, parts);
  const store = call.memory.child();
  const contexts = parts.map(({ context }) => context);
  const merged = new Topology(store, mergeSets(call, store, contexts));
  for (const kind of /** @type {const} */ (['nodeSets', 'edgeSets'])) {
    for (const name of parts[0][kind].keys()) {
      const sets = parts.map((part) => /** @type {ItemSet} */ (part[kind].get(name)));
      const set = mergeSets(call, store, sets);
      if (kind === 'edgeSets') {
        set.ends = {
          source: mergeEnds(call, merged, sets, 'source'),
          target: mergeEnds(call, merged, sets, 'target'),
        };
      }
      merged[kind].set(name, set);
    }
  }
  call.inputs.commit();
  return call.give(new Graph(merged));
}
