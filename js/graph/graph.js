// Building graphs: from a description, or by merging others.
import { checkKeys, wholeNumber } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { checkIds, intAt, readIndex } from '../ids/ids.js';
import { commonDtype } from '../reduce/fold.js';
import { EdgeFault } from '../runtime/faults.js';
import { runHere } from '../runtime/job.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { int32, sizeOf } from '../tensor/dtypes.js';
import { checkVector, operandAt, readOperand, sameShape } from '../tensor/operand.js';
import { download } from '../tensor/resident.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_check_edges, sd_group } from '../wasm/index.js';
import {
  edgeComponents,
  endIds,
  endOf,
  expandSizes,
  Graph,
  readGraph,
  Topology,
  totalOf,
} from './topology.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Options } from '../checks/arguments.js'
 * @import { End, ItemSet } from './topology.js'
 */

const OPTIONS = handleOptions();
const FULL_KEYS = new Set(['nodeSets', 'edgeSets', 'context']);
const SIMPLE_KEYS = new Set(['size', 'sizes', 'source', 'target']);
const NODE_KEYS = new Set(['size', 'sizes', 'features']);
const EDGE_KEYS = new Set(['from', 'to', 'source', 'target', ...NODE_KEYS]);
const CONTEXT_KEYS = new Set(['features']);

/**
 * @param {Call} call
 * @param {string} name
 * @param {string} label
 * @param {number[]} sizes
 * @returns {ItemSet}
 */
function itemSet(call, name, label, sizes) {
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (total >= SD_MAX_INDEX)
    throw call.rangeError(`${label} has ${total} items, but must have fewer than ${SD_MAX_INDEX}`);
  return { name, label, sizes, total, features: new Map() };
}

/**
 * @param {Call} call
 * @param {string} label
 * @param {Options} spec
 * @param {number} [components] how many there are, if that is known
 */
function readSizes(call, label, { size, sizes }, components) {
  if ((size === undefined) === (sizes === undefined))
    throw call.typeError(`${label} needs one of size and sizes`);
  let list = [];
  if (sizes === undefined) {
    list.push(wholeNumber(call, `${label}.size`, size, 0, SD_MAX_INDEX));
  } else {
    const index = checkVector(call, readIndex(call, `${label}.sizes`, sizes));
    index.limit = `a size must lie in 0…${SD_MAX_INDEX - 1}`;
    const at = call.memory.temporary(4 * index.length);
    checkIds(call, index, SD_MAX_INDEX, at);
    list = [
      .../** @type {Int32Array} */ (
        download({ at, shape: [index.length], dtype: int32, store: call.memory }).data
      ),
    ];
  }
  if (components !== undefined && list.length !== components) {
    throw call.rangeError(
      `${label} has sizes for ${list.length} components, but the first node set has ${components}`,
    );
  }
  return list;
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
    if (feature.shape[0] !== set.total) {
      throw call.rangeError(`${feature.name} has shape [${feature.shape}], but must have ${set.total} rows`);
    }
    const dtype = feature.dtype.read;
    set.features.set(name, {
      at: call.inputs.stage(feature, dtype, store),
      shape: feature.shape,
      dtype,
      store,
    });
  }
}

/**
 * Checks that each edge stays within its component, and gives the edges in each.
 * @param {Call} call
 * @param {ItemSet} set
 * @param {number} components
 * @param {boolean} stated whether the set's `sizes` were given
 */
function countByComponent(call, set, components, stated) {
  const [ofSource, ofTarget] = [call.memory.temporary(4 * set.total), call.memory.temporary(4 * set.total)];
  const ofEdge = stated ? call.memory.temporary(4 * set.total) : 0;
  const offsets = call.memory.temporary(4 * (components + 1));
  edgeComponents(call, set, 'source', ofSource);
  edgeComponents(call, set, 'target', ofTarget);
  if (stated) expandSizes(call, set, ofEdge);
  const job = call.memory.job();
  sd_check_edges(job, ofSource, ofTarget, ofEdge, set.total);
  try {
    runHere(call, job);
  } catch (error) {
    if (!(error instanceof EdgeFault)) throw error;
    const { edge, component, crosses } = error;
    const [source, target] = [intAt(endOf(set, 'source').ids, edge), intAt(endOf(set, 'target').ids, edge)];
    const other = crosses
      ? `its target in component ${intAt(ofTarget, edge)}`
      : `sizes puts it in component ${intAt(ofEdge, edge)}`;
    throw call.rangeError(
      `${set.label}: edge ${edge} (${source} → ${target}) has its source in component ${component}, but ${other}`,
    );
  }
  sd_group(job, ofSource, set.total, components, offsets, 0, 0, 0);
  runHere(call, job);
  return Array.from({ length: components }, (_, i) => intAt(offsets, i + 1) - intAt(offsets, i));
}

/**
 * @param {Call} call
 * @param {Topology} topology
 * @param {string} name
 * @param {Options} spec
 */
function readEdgeSet(call, { store, nodeSets, context }, name, spec) {
  const label = `edgeSets.${name}`;
  const source = checkVector(call, readIndex(call, `${label}.source`, spec.source));
  const target = checkVector(call, readIndex(call, `${label}.target`, spec.target), source.length, 'sources');
  const stated = spec.size !== undefined || spec.sizes !== undefined;
  const set = itemSet(
    call,
    name,
    label,
    stated ? readSizes(call, label, spec, context.total) : [source.length],
  );
  if (set.total !== source.length) {
    throw call.rangeError(`${label} has sizes that total ${set.total}, but has ${source.length} edges`);
  }
  /** @type {(key: string, index: typeof source) => End} */
  const readEnd = (key, index) => {
    const nodes = nodeSets.get(spec[key]);
    if (!nodes)
      throw call.typeError(
        `${label}.${key} is ${shown(spec[key])}, but the node sets are ${[...nodeSets.keys()].join(', ')}`,
      );
    index.limit = `${nodes.label} has ${nodes.total} nodes`;
    const ids = store.allocate(4 * index.length);
    checkIds(call, index, nodes.total, ids);
    return { nodes, ids };
  };
  set.ends = { source: readEnd('from', source), target: readEnd('to', target) };
  if (context.total !== 1) set.sizes = countByComponent(call, set, context.total, stated);
  return set;
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @returns {Options}
 */
function fullSpec(call, input) {
  const spec = checkKeys(call, input ?? null, undefined, 'key');
  if (Object.keys(spec).some((key) => FULL_KEYS.has(key))) return checkKeys(call, spec, FULL_KEYS, 'key');
  const { size, sizes, source, target } = checkKeys(call, spec, SIMPLE_KEYS, 'key');
  return {
    nodeSets: { nodes: { size, sizes } },
    edgeSets: { edges: { from: 'nodes', to: 'nodes', source, target } },
  };
}

/**
 * @param {Call} call
 * @param {number} components
 */
function newTopology(call, components) {
  return new Topology(
    call.memory.child(),
    itemSet(call, 'context', 'context', new Array(components).fill(1)),
  );
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<Graph>}
 */
// eslint-disable-next-line require-yield -- every verb returns a generator, and this one has only to read its input
export function* graph(call, input, given) {
  readOptions(call, given, OPTIONS);
  const spec = fullSpec(call, input);
  /** @type {Topology | undefined} */
  let topology;
  for (const [name, entry] of Object.entries(checkKeys(call, spec.nodeSets, undefined, 'node set'))) {
    const label = `nodeSets.${name}`;
    const nodes = checkKeys(call, entry, NODE_KEYS, `${label} key`);
    const set = itemSet(call, name, label, readSizes(call, label, nodes, topology?.context.total));
    topology ??= newTopology(call, set.sizes.length);
    topology.nodeSets.set(name, set);
    storeFeatures(call, topology.store, set, nodes.features);
  }
  if (!topology) throw call.typeError('nodeSets is missing or empty, but a graph needs a node set');
  for (const [name, entry] of Object.entries(checkKeys(call, spec.edgeSets, undefined, 'edge set'))) {
    const edges = checkKeys(call, entry, EDGE_KEYS, `edgeSets.${name} key`);
    const set = readEdgeSet(call, topology, name, edges);
    topology.edgeSets.set(name, set);
    storeFeatures(call, topology.store, set, edges.features);
  }
  storeFeatures(
    call,
    topology.store,
    topology.context,
    checkKeys(call, spec.context, CONTEXT_KEYS, 'context key').features,
  );
  call.inputs.commit();
  return call.give(new Graph(topology));
}

/**
 * What must agree between graphs that are merged.
 * @param {Topology} topology
 */
function schemaOf({ nodeSets, edgeSets, context }) {
  return [...nodeSets.values(), ...edgeSets.values(), context].flatMap(({ label, ends, features }) => [
    ends ? `${label} from ${ends.source.nodes.name} to ${ends.target.nodes.name}` : label,
    ...[...features.keys()].map((name) => `${label}.features.${name}`),
  ]);
}

/**
 * @param {Call} call
 * @param {Store} store
 * @param {ItemSet[]} parts
 */
function mergeSets(call, store, parts) {
  const [first] = parts;
  const set = itemSet(
    call,
    first.name,
    first.label,
    parts.flatMap(({ sizes }) => sizes),
  );
  for (const name of first.features.keys()) {
    const pieces = parts.map(({ features }, i) =>
      operandAt(
        `graphs[${i}].${set.label}.features.${name}`,
        /** @type {NonNullable<ReturnType<typeof features.get>>} */ (features.get(name)),
      ),
    );
    const dtype = commonDtype(call, pieces);
    const shape = [set.total, ...pieces[0].shape.slice(1)];
    let at = store.allocate(sizeOf(shape) * dtype.parts * dtype.bytes);
    set.features.set(name, { at, shape, dtype, store });
    for (const piece of pieces) {
      if (!sameShape(piece.shape.slice(1), shape.slice(1))) {
        throw call.rangeError(
          `${piece.name} has shape [${piece.shape}], but that of graphs[0] has rows of shape [${shape.slice(1)}]`,
        );
      }
      call.inputs.write(piece, dtype, at);
      at += piece.length * dtype.bytes;
    }
  }
  return set;
}

/**
 * @param {Call} call
 * @param {Topology} merged
 * @param {ItemSet[]} parts
 * @param {'source' | 'target'} tag
 * @returns {End}
 */
function mergeEnds(call, merged, parts, tag) {
  const ids = merged.store.allocate(4 * totalOf(parts));
  let [out, shift] = [ids, 0];
  for (const part of parts) {
    const { total } = endOf(part, tag).nodes;
    checkIds(call, endIds(call.memory, part, tag), total, out, { shift });
    out += 4 * part.total;
    shift += total;
  }
  return { nodes: /** @type {ItemSet} */ (merged.nodeSets.get(endOf(parts[0], tag).nodes.name)), ids };
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<Graph>}
 */
// eslint-disable-next-line require-yield -- every verb returns a generator, and this one has only to read its input
export function* mergeGraphs(call, input, given) {
  readOptions(call, given, OPTIONS);
  if (!Array.isArray(input))
    throw call.typeError(`graphs is ${shown(input)}, but must be an array of graphs`);
  if (input.length === 0) throw call.rangeError('graphs is empty, but must have a graph');
  const parts = Array.from(input, (part, i) => readGraph(call, `graphs[${i}]`, part));
  const schema = schemaOf(parts[0]);
  for (const [i, part] of parts.entries()) {
    const own = schemaOf(part);
    const odd = own.find((entry) => !schema.includes(entry)) ?? schema.find((entry) => !own.includes(entry));
    if (odd)
      throw call.typeError(
        `graphs[0] and graphs[${i}] must have one schema, but only one of them has ${odd}`,
      );
  }
  const store = call.memory.child();
  const merged = new Topology(
    store,
    mergeSets(
      call,
      store,
      parts.map(({ context }) => context),
    ),
  );
  for (const kind of /** @type {const} */ (['nodeSets', 'edgeSets'])) {
    for (const name of parts[0][kind].keys()) {
      const sets = parts.map((part) => /** @type {ItemSet} */ (part[kind].get(name)));
      const set = mergeSets(call, store, sets);
      if (sets[0].ends)
        set.ends = {
          source: mergeEnds(call, merged, sets, 'source'),
          target: mergeEnds(call, merged, sets, 'target'),
        };
      merged[kind].set(name, set);
    }
  }
  call.inputs.commit();
  return call.give(new Graph(merged));
}
