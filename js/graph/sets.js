// The sets of a graph: its nodes, its edges, and its context, which has an item for each component.
import { SD_MAX_INDEX } from '../wasm/core.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Placed } from '../tensor/resident.js'
 */

/**
 * @typedef {object} ItemSet
 * @property {string} name
 * @property {string} label as errors name it
 * @property {number[]} sizes by component
 * @property {number} total
 * @property {Map<string, Placed>} features
 * @property {Record<EndName, End>} [ends] of an edge set
 */

/** @typedef {'source' | 'target'} EndName */
/** @typedef {EndName | 'context'} Tag */

/**
 * One end of an edge set's edges: its node set, and the address of an int32 node id for each edge.
 * @typedef {{ nodes: ItemSet, ids: number }} End
 */

/**
 * @param {Call} call
 * @param {string} label
 * @param {number} total
 */
export function checkTotal(call, label, total) {
  if (total < SD_MAX_INDEX) return total;
  throw call.rangeError(`${label} has ${total} items, but must have fewer than ${SD_MAX_INDEX}`);
}

/**
 * @param {Call} call
 * @param {string} name
 * @param {string} label
 * @param {number[]} sizes
 * @returns {ItemSet}
 */
export function itemSet(call, name, label, sizes) {
  const total = sizes.reduce((sum, size) => sum + size, 0);
  return { name, label, sizes, total: checkTotal(call, label, total), features: new Map() };
}

/**
 * @param {ItemSet} set
 * @param {EndName} end
 */
export function endOf(set, end) {
  return /** @type {Record<EndName, End>} */ (set.ends)[end];
}

/**
 * An edge set as the kernels take it.
 * @param {ItemSet} set
 */
export function edgesOf(set) {
  return { sources: endOf(set, 'source').ids, targets: endOf(set, 'target').ids, count: set.total };
}

/** @param {ItemSet[]} sets */
export function totalOf(sets) {
  return sets.reduce((sum, { total }) => sum + total, 0);
}
