// Making an edge set from its description: its ends, its self loops, and its edges in each component.
import { flag } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { checkIds, intAt, readIndex } from '../ids/ids.js';
import { checkVector, Operand, operandAt } from '../tensor/operand.js';
import { SD_OUTCOME, sd_job_get } from '../wasm/core.js';
import { sd_plan_edge_components, sd_plan_self_loops } from '../wasm/graph.js';
import { checkTotal, edgesOf, endOf, itemSet } from './sets.js';
import { checkComponents, intsAt, readSizes } from './sizes.js';
import { stageOffsets } from './topology.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { End, ItemSet } from './sets.js'
 * @import { Topology } from './topology.js'
 */

/**
 * An edge set whose inputs have been read, and what remains to be done to it.
 * @typedef {object} DraftEdgeSet
 * @property {ItemSet} set
 * @property {boolean} selfLoops
 * @property {boolean} stated whether `set.sizes` were given
 */

/**
 * The two rows of `edgeIndex`.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 */
function readEdgeIndex(call, name, input) {
  const both = readIndex(call, name, input);
  const { shape, data, dtype } = both;
  if (shape.length !== 2 || shape[0] !== 2) {
    const hint = shape.length === 2 && shape[1] === 2 ? '; for a list of pairs, give source and target' : '';
    throw call.rangeError(`${name} has shape [${shape}], but must have shape [2, edges]${hint}`);
  }
  const edges = shape[1];
  const start = data ? 0 : call.inputs.stage(both);
  return [0, 1].map((row) => {
    const rowName = `${name}[${row}]`;
    if (data) return new Operand(rowName, data.subarray(row * edges, (row + 1) * edges), [edges], dtype);
    const at = start + row * edges * dtype.bytes;
    return operandAt(rowName, { at, shape: [edges], dtype, store: call.memory });
  });
}

/**
 * The sources and the targets.
 * @param {Call} call
 * @param {string} label
 * @param {Options} spec
 */
function readEnds(call, label, { edgeIndex, source, target }) {
  if (edgeIndex === undefined) {
    const sources = checkVector(call, readIndex(call, `${label}.source`, source));
    return [
      sources,
      checkVector(call, readIndex(call, `${label}.target`, target), sources.length, 'sources'),
    ];
  }
  if (source !== undefined || target !== undefined)
    throw call.typeError(
      `${label} has edgeIndex, which takes the place of source and target; give one or the other`,
    );
  return readEdgeIndex(call, `${label}.edgeIndex`, edgeIndex);
}

/**
 * Checks an edge set's ids into the graph's memory.
 * @param {Call} call
 * @param {Topology} topology
 * @param {string} name
 * @param {Options} spec
 * @returns {DraftEdgeSet}
 */
export function readEdgeSet(call, { store, nodeSets, context }, name, spec) {
  const label = `edgeSets.${name}`;
  const [sources, targets] = readEnds(call, label, spec);
  const stated = spec.size !== undefined || spec.sizes !== undefined;
  const sizes = stated
    ? checkComponents(call, label, readSizes(call, label, spec), context.total)
    : [sources.length];
  const set = itemSet(call, name, label, sizes);
  if (set.total !== sources.length)
    throw call.rangeError(`${label} has sizes that total ${set.total}, but has ${sources.length} edges`);
  const selfLoops = flag(call, `${label}.selfLoops`, spec.selfLoops);

  /** @type {(key: 'from' | 'to', index: Operand) => End} */
  const storeEnd = (key, index) => {
    const nodes = nodeSets.get(spec[key]);
    if (!nodes) {
      const known = [...nodeSets.keys()].join(', ');
      throw call.typeError(`${label}.${key} is ${shown(spec[key])}, but the node sets are ${known}`);
    }
    index.limit = `${nodes.label} has ${nodes.total} nodes`;
    const ids = store.allocate(4 * checkTotal(call, label, set.total + (selfLoops ? nodes.total : 0)));
    checkIds(call, index, nodes.total, ids);
    return { nodes, ids };
  };
  set.ends = { source: storeEnd('from', sources), target: storeEnd('to', targets) };
  if (selfLoops) checkWithinOneNodeSet(call, 'selfLoops', set);
  return { set, selfLoops, stated };
}

/**
 * @param {Call} call
 * @param {string} option which needs it
 * @param {ItemSet} set
 */
export function checkWithinOneNodeSet(call, option, set) {
  const [from, to] = [endOf(set, 'source').nodes, endOf(set, 'target').nodes];
  if (from === to) return;
  throw call.typeError(
    `${option} needs edges within one node set, but ${set.label} goes from ${from.name} to ${to.name}`,
  );
}

/**
 * Checks that each edge stays within its component, and gives the number in each.
 * @param {Call} call
 * @param {Topology} topology
 * @param {DraftEdgeSet} draft
 * @returns {Steps<number[]>}
 */
function* countByComponent(call, topology, { set, stated }) {
  const components = topology.context.total;
  const request = {
    edges: edgesOf(set),
    source_components: topology.ids(call, [endOf(set, 'source').nodes], 'context'),
    target_components: topology.ids(call, [endOf(set, 'target').nodes], 'context'),
    components,
    stated_offsets: stated ? stageOffsets(call, set.sizes) : 0,
    sizes: call.memory.temporary(4 * components),
  };
  const job = call.memory.job();
  sd_plan_edge_components(job, request);
  yield job;
  const edge = sd_job_get(job, SD_OUTCOME);
  if (edge === set.total) return intsAt(request.sizes, components);

  const [source, target] = [intAt(request.edges.sources, edge), intAt(request.edges.targets, edge)];
  const [own, other] = [intAt(request.source_components, source), intAt(request.target_components, target)];
  const conflict =
    own === other
      ? `sizes puts it in component ${set.sizes.findIndex((_, i) => edge < intAt(request.stated_offsets, i + 1))}`
      : `its target in component ${other}`;
  throw call.rangeError(
    `${set.label}: edge ${edge} (${source} → ${target}) has its source in component ${own}, but ${conflict}`,
  );
}

/**
 * Appends the self loops, and sets the number of edges in each component.
 * @param {Call} call
 * @param {Topology} topology
 * @param {DraftEdgeSet} draft
 * @returns {Steps<void>}
 */
export function* finishEdgeSet(call, topology, draft) {
  const { set } = draft;
  if (draft.selfLoops) {
    const job = call.memory.job();
    sd_plan_self_loops(job, edgesOf(set), endOf(set, 'source').nodes.total);
    yield job;
    set.total = sd_job_get(job, SD_OUTCOME);
  }
  set.sizes = topology.context.total === 1 ? [set.total] : yield* countByComponent(call, topology, draft);
}
