// A graph in wasm memory: its sets, and the groupings of their items, each made on first need.
import { shown } from '../checks/errors.js';
import { describeGather } from '../ids/gather.js';
import { checkIds, Grouping } from '../ids/ids.js';
import { runHere } from '../runtime/job.js';
import { Handle } from '../runtime/store.js';
import { int32 } from '../tensor/dtypes.js';
import { Operand, operandAt } from '../tensor/operand.js';
import { sd_expand } from '../wasm/index.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Placed } from '../tensor/resident.js'
 */

/**
 * @typedef {object} ItemSet
 * @property {string} name
 * @property {string} label as errors name it
 * @property {number[]} sizes by component
 * @property {number} total
 * @property {Map<string, Placed>} features
 * @property {{ source: End, target: End }} [ends] of an edge set
 */

/** @typedef {{ nodes: ItemSet, ids: number }} End */
/** @typedef {'source' | 'target' | 'context'} Tag */

/**
 * @param {ItemSet} set
 * @param {'source' | 'target'} tag
 */
export function endOf(set, tag) {
  return /** @type {NonNullable<ItemSet['ends']>} */ (set.ends)[tag];
}

/**
 * The ids of one end of an edge set, as an operand.
 * @param {Store} store
 * @param {ItemSet} set
 * @param {'source' | 'target'} tag
 */
export function endIds(store, set, tag) {
  return operandAt(tag, { at: endOf(set, tag).ids, shape: [set.total], dtype: int32, store });
}

/**
 * Writes the component of each item, where the items lie in the order of their components.
 * @param {Call} call
 * @param {Pick<ItemSet, 'sizes' | 'total'>} set
 * @param {number} out
 */
export function expandSizes(call, { sizes, total }, out) {
  const offsets = new Int32Array(sizes.length + 1);
  sizes.forEach((size, i) => (offsets[i + 1] = offsets[i] + size));
  const job = call.memory.job();
  sd_expand(
    job,
    call.inputs.stage(new Operand('sizes', offsets, [offsets.length], int32)),
    sizes.length,
    total,
    out,
  );
  runHere(call, job);
}

/**
 * Writes the component of one end of each edge.
 * @param {Call} call
 * @param {ItemSet} set
 * @param {'source' | 'target'} tag
 * @param {number} out
 */
export function edgeComponents(call, set, tag, out) {
  const { nodes } = endOf(set, tag);
  const ofNodes = operandAt('components', {
    at: call.memory.temporary(4 * nodes.total),
    shape: [nodes.total],
    dtype: int32,
    store: call.memory,
  });
  expandSizes(call, nodes, ofNodes.at);
  const table = { source: call.inputs.resident(ofNodes), shape: ofNodes.shape, dtype: int32, axis: 0 };
  runHere(call, describeGather(call, table, endOf(set, tag).ids, set.total, out));
}

export class Topology {
  /** @type {Map<string, ItemSet>} */
  nodeSets = new Map();
  /** @type {Map<string, ItemSet>} */
  edgeSets = new Map();
  /** @type {Map<string, Grouping>} */
  #groupings = new Map();

  /**
   * @param {Store} store
   * @param {ItemSet} context with one item for each component
   */
  constructor(store, context) {
    this.store = store;
    this.context = context;
  }

  /**
   * The set whose items the given one's are pooled to.
   * @param {ItemSet} set
   * @param {Tag} tag
   */
  receiver(set, tag) {
    return tag === 'context' ? this.context : endOf(set, tag).nodes;
  }

  /**
   * The ids of `tag` for the sets' items, concatenated.
   * @param {Call} call
   * @param {Store} store
   * @param {ItemSet[]} sets
   * @param {Tag} tag
   * @param {boolean} stacked whether each set's ids count on from those of the sets before it
   */
  #concatenate(call, store, sets, tag, stacked) {
    if (sets.length === 1 && tag !== 'context') return endOf(sets[0], tag).ids;
    const ids = store.allocate(4 * totalOf(sets));
    let [out, shift] = [ids, 0];
    for (const set of sets) {
      const { total } = this.receiver(set, tag);
      if (tag !== 'context') checkIds(call, endIds(store, set, tag), total, out, { shift });
      else if (set.ends) edgeComponents(call, set, 'source', out);
      else expandSizes(call, set, out);
      out += 4 * set.total;
      if (stacked) shift += total;
    }
    return ids;
  }

  /**
   * @param {Call} call
   * @param {ItemSet[]} sets
   * @param {Tag} tag
   * @param {'source' | 'target'} [sender] the end whose values the edges carry, if they carry any
   */
  grouping(call, sets, tag, sender) {
    const key = JSON.stringify([tag, sender, ...sets.map(({ label }) => label)]);
    let grouping = this.#groupings.get(key);
    if (!grouping) {
      const store = call.memory.child();
      const ids = this.#concatenate(call, store, sets, tag, false);
      const payload = sender && this.#concatenate(call, store, sets, sender, true);
      grouping = new Grouping(store, ids, totalOf(sets), this.receiver(sets[0], tag).total, payload);
      this.store.hold(store);
      this.#groupings.set(key, grouping);
    }
    return grouping;
  }
}

/** @param {ItemSet[]} sets */
export function totalOf(sets) {
  return sets.reduce((sum, { total }) => sum + total, 0);
}

/** @param {Map<string, ItemSet>} sets */
function outline(sets) {
  return Object.fromEntries(
    [...sets].map(([name, { sizes, ends }]) => [
      name,
      { sizes: [...sizes], ...(ends && { from: ends.source.nodes.name, to: ends.target.nodes.name }) },
    ]),
  );
}

export class Graph extends Handle {
  /** @param {Topology} topology */
  constructor(topology) {
    super('Graph', topology);
    this.components = topology.context.total;
    this.nodeSets = outline(topology.nodeSets);
    this.edgeSets = outline(topology.edgeSets);
  }
}

/**
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 */
export function readGraph(call, name, input) {
  if (!(input instanceof Graph))
    throw call.typeError(`${name} is ${shown(input)}, but must be a Graph, from graph()`);
  return /** @type {Topology} */ (call.use(input, name));
}
