// A graph in wasm memory: its sets, and the id lists and groupings that are made from them on first need.
import { shown } from '../checks/errors.js';
import { describeGather } from '../ids/gather.js';
import { checkIds, Grouping } from '../ids/ids.js';
import { runHere } from '../runtime/job.js';
import { Handle } from '../runtime/store.js';
import { int32 } from '../tensor/dtypes.js';
import { Operand, operandAt } from '../tensor/operand.js';
import { sd_expand } from '../wasm/index.js';
import { checkTotal, endOf, totalOf } from './sets.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { EndName, ItemSet, Tag } from './sets.js'
 */

/**
 * The address of the offsets at which components of these sizes start, with the total last.
 * @param {Call} call
 * @param {number[]} sizes
 */
export function stageOffsets(call, sizes) {
  const offsets = new Int32Array(sizes.length + 1);
  sizes.forEach((size, i) => (offsets[i + 1] = offsets[i] + size));
  return call.inputs.stage(new Operand('sizes', offsets, [offsets.length], int32));
}

/**
 * @param {Call} call
 * @param {number} at
 * @param {number} count
 */
function idsAt(call, at, count) {
  return operandAt('ids', { at, shape: [count], dtype: int32, store: call.memory });
}

/**
 * Writes the node at one end of each edge, plus `shift`.
 * @param {Call} call
 * @param {ItemSet} set
 * @param {EndName} end
 * @param {number} shift
 * @param {number} out
 */
export function writeEnds(call, set, end, shift, out) {
  const { nodes, ids } = endOf(set, end);
  checkIds(call, idsAt(call, ids, set.total), nodes.total, out, { shift });
}

export class Topology {
  /** @type {Map<string, ItemSet>} */
  nodeSets = new Map();
  /** @type {Map<string, ItemSet>} */
  edgeSets = new Map();
  /** @type {Map<string, unknown>} */
  #cache = new Map();

  /**
   * @param {Store} store
   * @param {ItemSet} context
   */
  constructor(store, context) {
    this.store = store;
    this.context = context;
  }

  /**
   * The set that a set's items reach by a tag: the nodes at one end, or the context.
   * @param {ItemSet} set
   * @param {Tag} tag
   */
  setAt(set, tag) {
    return tag === 'context' ? this.context : endOf(set, tag).nodes;
  }

  /**
   * Makes something once. Its memory lasts as long as the graph, unless making it fails.
   * @template T
   * @param {Call} call
   * @param {unknown[]} description
   * @param {(store: Store) => T} make
   */
  #cached(call, description, make) {
    const key = JSON.stringify(description);
    if (!this.#cache.has(key)) {
      const store = call.memory.child();
      this.#cache.set(key, make(store));
      this.store.hold(store);
    }
    return /** @type {T} */ (this.#cache.get(key));
  }

  /**
   * Writes the component of each item. That of an edge is its source's.
   * @param {Call} call
   * @param {ItemSet} set
   * @param {number} out
   */
  #writeComponents(call, set, out) {
    if (set.ends) {
      const { nodes, ids } = set.ends.source;
      const source = call.inputs.resident(idsAt(call, this.ids(call, [nodes], 'context'), nodes.total));
      const table = { source, shape: [nodes.total], dtype: int32, axis: 0 };
      runHere(call, describeGather(call, table, ids, set.total, out));
    } else {
      const job = call.memory.job();
      sd_expand(job, stageOffsets(call, set.sizes), set.sizes.length, set.total, out);
      runHere(call, job);
    }
  }

  /**
   * The address of the id that each item reaches by a tag, with the sets end to end.
   * @param {Call} call
   * @param {ItemSet[]} sets
   * @param {Tag} tag
   * @param {number[]} [shifts] what to add to the node ids of each set
   * @returns {number}
   */
  ids(call, sets, tag, shifts = sets.map(() => 0)) {
    if (sets.length === 1 && tag !== 'context' && shifts[0] === 0) return endOf(sets[0], tag).ids;
    return this.#cached(call, ['ids', tag, shifts, sets.map(({ label }) => label)], (store) => {
      const ids = store.allocate(4 * checkTotal(call, 'the list of sets', totalOf(sets)));
      let out = ids;
      for (const [i, set] of sets.entries()) {
        if (tag === 'context') this.#writeComponents(call, set, out);
        else writeEnds(call, set, tag, shifts[i], out);
        out += 4 * set.total;
      }
      return ids;
    });
  }

  /**
   * The sets' items, grouped by what they reach by a tag.
   * @param {Call} call
   * @param {ItemSet[]} sets
   * @param {Tag} tag
   * @param {number} [senders] from `ids`: the row that each edge carries, if edges carry any
   */
  grouping(call, sets, tag, senders = 0) {
    const ids = this.ids(call, sets, tag);
    const size = this.setAt(sets[0], tag).total;
    const description = ['grouping', tag, senders, sets.map(({ label }) => label)];
    return this.#cached(call, description, (store) => new Grouping(store, ids, totalOf(sets), size, senders));
  }
}

/** @param {Map<string, ItemSet>} sets */
function outline(sets) {
  return Object.fromEntries(
    [...sets].map(([name, { sizes, total, ends }]) => [
      name,
      {
        sizes: [...sizes],
        ...(ends && { size: total, from: ends.source.nodes.name, to: ends.target.nodes.name }),
      },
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
