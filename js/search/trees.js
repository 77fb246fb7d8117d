// The k-d trees that a PointSet keeps, by the logarithmic method. Tree i covers the set's list i + 1, and
// is at least twice the size of the next. New rows wait in list 0, which searches scan.
import { available } from '../runtime/heap.js';
import {
  SD_FOREST_BYTES,
  SD_KD_MAX_TREES,
  SD_KD_MAX_WIDTH,
  sd_describe_forest,
  sd_lasting_tree_bytes,
  sd_lasting_tree_pays,
  sd_plan_lasting_tree,
  sd_remove_from_tree,
  sd_visits_to_removed,
} from '../wasm/search.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Search } from './search.js'
 * @import { SetIndex, SetSnapshot, SetState } from './sets.js'
 */

/** What building a tree costs, as a number of points that queries could look at: once, and for each point. */
const [BUILD_COST, POINT_COST] = [2000, 30];
/** More new rows than this get a tree at the first search. */
const MAX_SCANNED_ROWS = 256;

/** @param {number} points */
const buildCost = (points) => BUILD_COST + POINT_COST * points;

class Tree {
  built = false;
  /** The index and the set's version of each point removed before it is built, in turn. @type {number[]} */
  #earlyRemovals = [];

  /**
   * @param {Search} search that is to build it
   * @param {number} size
   * @param {Tree | undefined} older
   */
  constructor({ call, space }, size, older) {
    this.size = size;
    this.older = older;
    /** The set's list that it covers. @type {number} */
    this.list = (older?.list ?? 0) + 1;
    /** Freed when the call that builds it ends, even by an error. */
    this.builder = call.memory.child();
    /** @type {Store} */
    this.store = call.memory.child();
    this.at = this.store.allocate(sd_lasting_tree_bytes(space.request, size));
    if (older) this.store.hold(older.store);
  }

  /**
   * @param {number} index
   * @param {number} version
   */
  remove(index, version) {
    if (this.built) sd_remove_from_tree(this.at, index, version);
    else this.#earlyRemovals.push(index, version);
  }

  /**
   * Whether its removed points waste more memory or time than building it again would.
   * @param {number} present
   * @param {number} queries that are about to search it, and might each visit them all
   */
  isStale(present, queries) {
    const removed = this.size - present;
    if (removed === 0) return false;
    return removed > present || sd_visits_to_removed(this.at) + queries * removed > buildCost(present);
  }

  /**
   * @param {Search} search
   * @param {{ indices: number, slots: number }} members
   * @returns {Steps<void>}
   */
  *build({ call, space, points }, { indices, slots }) {
    const job = call.memory.job();
    sd_plan_lasting_tree(job, {
      space: space.request,
      points,
      slots,
      indices,
      count: this.size,
      older: this.older?.at,
      tree: this.at,
    });
    call.progress.share = 0.3;
    yield job;
    this.built = true;
    const removals = this.#earlyRemovals.splice(0);
    for (let i = 0; i < removals.length; i += 2) this.remove(removals[i], removals[i + 1]);
  }
}

/** @implements {SetIndex} */
class Forest {
  /** How many new rows its searches have scanned. */
  scanned = 0;

  /**
   * @param {SetState} set
   * @param {Tree[]} trees all built, but perhaps the last
   */
  constructor(set, trees) {
    this.set = set;
    this.trees = trees;
    this.newest = trees[trees.length - 1];
    this.store = this.newest.store;
  }

  /**
   * @param {Call} call
   * @param {Search} search
   */
  describe(call, { snapshot }) {
    if (!this.newest.built) return 0;
    const at = call.memory.descriptor(SD_FOREST_BYTES);
    sd_describe_forest(at, this.newest.at, /** @type {SetSnapshot} */ (snapshot).version);
    return at;
  }

  /**
   * @param {number} index
   * @param {number} list
   */
  removed(index, list) {
    this.trees[list - 1].remove(index, this.set.version);
  }

  /**
   * How many of the trees are to stay, if a tree is to be built before these queries; else -1.
   * @param {number} queries
   */
  treesToKeep(queries) {
    const { set, trees, newest } = this;
    if (!newest.built) {
      // Another call may be building it. A few queries can scan meanwhile.
      return newest.builder.holders > 0 && queries < POINT_COST ? -1 : trees.length - 1;
    }
    for (let i = 0; i < trees.length; i++) if (trees[i].isStale(set.listSize(i + 1), queries)) return i;
    const rows = set.listSize(0);
    this.scanned += queries * rows;
    return rows > MAX_SCANNED_ROWS || (rows > 0 && this.scanned > buildCost(rows)) ? trees.length : -1;
  }
}

/**
 * Plans the tree, if any, that a set should get before a search. It moves points between the set's lists,
 * so call it before the search takes its snapshot.
 * @param {Search} search
 * @param {SetState} set
 * @returns {Tree | undefined} for the search to build
 */
export function planTree(search, set) {
  const { call, space, k, m } = search;
  if (m === 0 || set.width > SD_KD_MAX_WIDTH || (set.index && !(set.index instanceof Forest)))
    return undefined;
  const forest = /** @type {Forest | undefined} */ (set.index);
  let kept = forest ? forest.treesToKeep(m) : 0;
  if (kept < 0) return undefined;

  const trees = forest?.trees ?? [];
  let size = set.listSize(0);
  for (let i = kept; i < trees.length; i++) size += set.listSize(i + 1);
  while (kept > 0 && (size === 0 || trees[kept - 1].size < 2 * size)) size += set.listSize(kept--);
  // The search can do without a tree, so one that does not fit is no error.
  const fits = () => 2 * sd_lasting_tree_bytes(space.request, size) < available();
  if (size === 0 || !sd_lasting_tree_pays(space.request, set.size, k) || !fits()) {
    if (forest && kept === 0) set.setIndex(undefined, 0);
    return undefined;
  }

  const tree = new Tree(search, size, trees[kept - 1]);
  const grown = new Forest(set, [...trees.slice(0, kept), tree]);
  if (forest) set.replaceIndex(grown);
  else set.setIndex(grown, SD_KD_MAX_TREES);
  set.mergeLists(call, [...trees.slice(kept).map(({ list }) => list), 0], tree.list);
  return tree;
}
