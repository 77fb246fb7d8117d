// What searches and indexes may ask of a PointSet. js/store implements it; see docs/internals/search.md.
import { RowSet } from '../distance/row-set.js';

/**
 * @import { Metric } from '../distance/metrics.js'
 * @import { MetricSpace } from '../distance/space.js'
 * @import { Entry } from '../files/write.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Id } from './ids.js'
 * @import { Search } from './search.js'
 */

/**
 * Some points: the addresses of their int32 indices and slots. Slots hold only within one snapshot.
 * @typedef {{ count: number, indices: number, slots: number }} Selection
 */

/**
 * The trees or the partitions of a set. They own its lists from 1 on; new rows go to list 0.
 * @typedef {object} SetIndex
 * @property {Store} store held by the set, and by each snapshot that is taken while this is its index
 * @property {(call: Call, search: Search) => number} describe gives an sd_search_index, or 0
 * @property {(index: number, list: number) => void} [removed] a row has left one of its lists
 * @property {() => { metadata: Record<string, unknown>, tensors: Entry[] }} [saved] what a file is to keep
 */

/**
 * The selections must be made before the call first yields. All but `selectBlocks` ascend by index.
 * @typedef {object} SnapshotMembers
 * @property {number} size
 * @property {number} nextIndex
 * @property {number} version
 * @property {boolean} hasIds
 * @property {SetIndex | undefined} index
 * @property {object} points an sd_points
 * @property {(list: number) => number} listSize
 * @property {(index: number) => Id | null} idOf
 * @property {(call: Call, list?: number) => Selection} select all the points, or those of one list
 * @property {(call: Call, ids: Id[]) => Selection} selectIds each that is present, once
 * @property {(call: Call, list: number) => Selection} selectBlocks a list, from its last row to its first
 * @property {(call: Call, slots: number, count: number, store?: Store) => Steps<Operand>} gather
 * @typedef {Store & SnapshotMembers} SetSnapshot
 */

/**
 * @typedef {object} SetState
 * @property {Store} store
 * @property {Metric} metric
 * @property {MetricSpace | undefined} space undefined until it has had rows
 * @property {Dtype | undefined} dtype
 * @property {Dtype | undefined} storage
 * @property {number} width
 * @property {number} size
 * @property {number} nextIndex
 * @property {number} version rises with each change
 * @property {{ pairs: number, scored: number }} stats
 * @property {SetIndex | undefined} index
 * @property {Set<(index: number) => void>} watchers told of each point that is removed or replaced
 * @property {(call: Call, holder?: Store) => SetSnapshot} snapshot held by the call, or by `holder`
 * @property {(list: number) => number} listSize
 * @property {(index: SetIndex | undefined, lists: number) => void} setIndex moves all rows to list 0, and
 *   makes this many empty lists after it
 * @property {(index: SetIndex) => void} replaceIndex keeps the lists
 * @property {(call: Call, from: number[], to: number) => void} mergeLists cannot fail
 * @property {(sizes: ArrayLike<number>) => void} reserve says how many rows each list, from 0, will have
 * @property {(call: Call, indices: ArrayLike<number>, lists: ArrayLike<number>) => void} moveRows skips
 *   absent points. In the order of `selectBlocks` it frees memory as fast as it takes it
 */

/**
 * The state of an input that is a PointSet, kept alive until the call ends.
 * @param {Call} call
 * @param {unknown} input
 * @param {string} name
 */
export function pointStateOf(call, input, name) {
  return input instanceof RowSet ? /** @type {SetState} */ (call.use(input, name)) : undefined;
}
