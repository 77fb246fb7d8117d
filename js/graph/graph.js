// The verb `graph`: from a description to a Graph.
import { checkKeys } from '../checks/arguments.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { readOperand } from '../tensor/operand.js';
import { finishEdgeSet, readEdgeSet } from './edge-sets.js';
import { itemSet } from './sets.js';
import { checkComponents, readBatch, readSizes } from './sizes.js';
import { Graph, Topology } from './topology.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { ItemSet } from './sets.js'
 */

const OPTIONS = handleOptions();
const FULL_KEYS = new Set(['nodeSets', 'edgeSets', 'context']);
const SHORT_KEYS = new Set(['size', 'sizes', 'batch', 'source', 'target', 'edgeIndex', 'selfLoops']);
const NODE_KEYS = new Set(['size', 'sizes', 'batch', 'features']);
const EDGE_KEYS = new Set([
  'from',
  'to',
  'source',
  'target',
  'edgeIndex',
  'selfLoops',
  'size',
  'sizes',
  'features',
]);
const CONTEXT_KEYS = new Set(['features']);

/**
 * The description with named sets, which the short form stands for.
 * @param {Call} call
 * @param {unknown} input
 * @returns {Options}
 */
function fullSpec(call, input) {
  const spec = checkKeys(call, input ?? null, undefined, 'key');
  if (Object.keys(spec).some((key) => FULL_KEYS.has(key))) return checkKeys(call, spec, FULL_KEYS, 'key');
  const { size, sizes, batch, source, target, edgeIndex, selfLoops } = checkKeys(
    call,
    spec,
    SHORT_KEYS,
    'key',
  );
  return {
    nodeSets: { nodes: { size, sizes, batch } },
    edgeSets: { edges: { from: 'nodes', to: 'nodes', source, target, edgeIndex, selfLoops } },
  };
}

/**
 * @param {Call} call
 * @param {Store} store
 * @param {ItemSet} set
 * @param {unknown} features
 */
function storeFeatures(call, store, set, features) {
  for (const [name, input] of Object.entries(checkKeys(call, features, undefined, 'feature'))) {
    const feature = readOperand(call, `${set.label}.features.${name}`, input);
    const dtype = feature.dtype.read;
    const at = call.inputs.stage(feature, dtype, store);
    set.features.set(name, { at, shape: feature.shape, dtype, store });
  }
}

/**
 * @param {Call} call
 * @param {ItemSet} set
 * @param {boolean} [selfLoops]
 */
function checkFeatures(call, { label, total, features }, selfLoops) {
  for (const [name, { shape }] of features) {
    if (shape[0] === total) continue;
    const rows = `${total} rows${selfLoops ? ', those of the self loops last' : ''}`;
    throw call.rangeError(`${label}.features.${name} has shape [${shape}], but must have ${rows}`);
  }
}

/**
 * A graph that has its node sets, and so its number of components.
 * @param {Call} call
 * @param {unknown} specs
 */
function readNodeSets(call, specs) {
  const entries = Object.entries(checkKeys(call, specs, undefined, 'node set')).map(([name, entry]) => {
    const label = `nodeSets.${name}`;
    const spec = checkKeys(call, entry, NODE_KEYS, `${label} key`);
    const batched = spec.batch !== undefined;
    return { name, label, spec, batched, sizes: (batched ? readBatch : readSizes)(call, label, spec) };
  });
  if (entries.length === 0)
    throw call.typeError('nodeSets is missing or empty, but a graph needs a node set');
  // A batch does not show the empty components at its end.
  const components =
    entries.find(({ batched }) => !batched)?.sizes.length ??
    entries.reduce((most, { sizes }) => Math.max(most, sizes.length), 0);
  const context = itemSet(call, 'context', 'context', new Array(components).fill(1));
  const topology = new Topology(call.memory.child(), context);
  for (const { name, label, spec, batched, sizes } of entries) {
    while (batched && sizes.length < components) sizes.push(0);
    const set = itemSet(call, name, label, checkComponents(call, label, sizes, components));
    topology.nodeSets.set(name, set);
    storeFeatures(call, topology.store, set, spec.features);
    checkFeatures(call, set);
  }
  return topology;
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<Graph>}
 */
export function* graph(call, input, given) {
  readOptions(call, given, OPTIONS);
  const spec = fullSpec(call, input);
  const topology = readNodeSets(call, spec.nodeSets);
  const { store, context } = topology;
  const drafts = Object.entries(checkKeys(call, spec.edgeSets, undefined, 'edge set')).map(
    ([name, entry]) => {
      const edges = checkKeys(call, entry, EDGE_KEYS, `edgeSets.${name} key`);
      const draft = readEdgeSet(call, topology, name, edges);
      topology.edgeSets.set(name, draft.set);
      storeFeatures(call, store, draft.set, edges.features);
      return draft;
    },
  );
  storeFeatures(call, store, context, checkKeys(call, spec.context, CONTEXT_KEYS, 'context key').features);
  checkFeatures(call, context);
  call.inputs.commit();
  for (const [i, draft] of drafts.entries()) {
    call.progress.share = 0.5 / (drafts.length - i);
    yield* finishEdgeSet(call, topology, draft);
    checkFeatures(call, draft.set, draft.selfLoops);
  }
  return call.give(new Graph(topology));
}
