// Partitioning a set. Until the last stage it only reads a snapshot, and the set keeps its old index.
import { Clustering } from '../cluster/clustering.js';
import { viewOf } from '../runtime/transfer.js';
import { Search } from '../search/search.js';
import { int32 } from '../tensor/dtypes.js';
import { SD_GEOMETRY_ANGULAR } from '../wasm/distance.js';
import { sd_find_lists, sd_plan_calibrate, sd_plan_draw } from '../wasm/partition.js';
import { Partitions } from './partitions.js';

/**
 * @import { MetricSpace } from '../distance/space.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { SetState } from '../search/sets.js'
 * @import { Plan } from './sizes.js'
 */

/** Rows are labelled in slices of this many values, and moved in slices of this many bytes or rows. */
const [LABEL_VALUES, MOVE_BYTES, MOVE_ROWS] = [1 << 22, 1 << 20, 1024];

/**
 * @param {number} at
 * @param {number} count
 */
const intsAt = (at, count) => viewOf(int32).subarray(at / 4, at / 4 + count);

class Builder {
  /**
   * @param {Call} call
   * @param {SetState} set
   * @param {Plan} sizes
   */
  constructor(call, set, sizes) {
    this.call = call;
    this.set = set;
    this.sizes = sizes;
    this.space = /** @type {MetricSpace} */ (set.space);
    this.partitions = new Partitions(call, this.space, sizes);
    this.holder = call.memory.child();
    this.snapshot = set.snapshot(call, this.holder);
    this.all = this.snapshot.select(call);
    /** An sd_labelling. */
    this.labelling = { n: set.size, indices: this.all.indices, labels: call.memory.temporary(4 * set.size) };
    const drawn = sizes.samples + sizes.training;
    /** A random sample: first the points to calibrate on, then those to train on. */
    this.drawn = {
      count: drawn,
      positions: call.memory.temporary(4 * drawn),
      drawn: call.memory.temporary(4 * drawn),
    };
  }

  /**
   * Clusters some of the snapshot's rows, in memory that lasts as long as `store`.
   * @param {Store} store
   * @param {{ slots: number, n: number, labels: number, has_init: boolean }} rows
   * @returns {Steps<Clustering>}
   */
  *#clustering(store, { slots, ...rest }) {
    const { call, space, partitions } = this;
    const { at } = yield* this.snapshot.gather(call, slots, rest.n, store);
    const clustering = new Clustering(call, store, {
      ...rest,
      dtype: space.dtype.code,
      width: space.width,
      k: this.sizes.clusters,
      points: at,
      unit_points: space.metric.geometry === SD_GEOMETRY_ANGULAR ? at : 0,
      centroids: partitions.centroids,
    });
    yield* clustering.prepare();
    return clustering;
  }

  /** @param {number} seed */
  *train(seed) {
    const { call, sizes } = this;
    const job = call.memory.job();
    sd_plan_draw(job, { ...this.drawn, slots: this.all.slots, n: this.all.count, seed });
    call.progress.share = 0;
    yield job;
    const store = call.memory.child();
    const slots = this.drawn.drawn + 4 * sizes.samples;
    const clustering = yield* this.#clustering(store, {
      slots,
      n: sizes.training,
      labels: this.labelling.labels,
      has_init: false,
    });
    yield* clustering.sample();
    yield* clustering.iterate(sizes.rounds);
    call.memory.drop(store);
  }

  *label() {
    const { call, all } = this;
    const each = Math.max(Math.ceil(LABEL_VALUES / this.space.width), 4 * this.sizes.clusters);
    for (let first = 0; first < all.count; first += each) {
      const store = call.memory.child();
      const clustering = yield* this.#clustering(store, {
        slots: all.slots + 4 * first,
        n: Math.min(each, all.count - first),
        labels: this.labelling.labels + 4 * first,
        has_init: true,
      });
      yield* clustering.assign(Math.min(1, each / (all.count - first)));
      call.memory.drop(store);
    }
    yield* this.partitions.encode(call);
  }

  /** @returns {Steps<ArrayLike<number>>} how many points each list is to have */
  *calibrate() {
    const { call, space, sizes, drawn } = this;
    const search = new Search(call, space, sizes.length + sizes.copies).among(this.set, this.snapshot);
    search.queries = (yield* this.snapshot.gather(call, drawn.drawn, sizes.samples)).at;
    search.m = sizes.samples;
    const nearest = call.memory.temporary(4 * search.m * search.k);
    const distances = call.memory.temporary(space.dtype.bytes * search.m * search.k);
    const listSizes = call.memory.temporary(4 * (sizes.clusters + 1));
    call.progress.share = 0.9;
    yield* search.nearest(nearest, distances);
    const job = call.memory.job();
    sd_plan_calibrate(job, {
      partitions: this.partitions.at,
      points: this.labelling,
      positions: drawn.positions,
      rows: search.queries,
      copies: sizes.copies,
      nearest,
      distances,
      list_sizes: listSizes,
    });
    call.progress.share = 1;
    yield job;
    return intsAt(listSizes, sizes.clusters + 1).slice();
  }

  /**
   * Moves the rows into their lists. The set is valid after each slice, as list 0 is always scanned.
   * @param {ArrayLike<number>} listSizes
   * @returns {Steps<void>}
   */
  *place(listSizes) {
    const { call, set, partitions } = this;
    set.setIndex(partitions, this.sizes.clusters);
    set.reserve(listSizes);
    const { count, indices } = set.snapshot(call, this.holder).selectBlocks(call, 0);
    // Rows that a snapshot holds would be copied, not moved.
    call.memory.drop(this.holder);
    const each = Math.min(MOVE_ROWS, Math.ceil(MOVE_BYTES / this.space.rowBytes));
    const lists = call.memory.descriptor(4 * each);
    call.progress.share = 1;
    // A later call of partition may take over.
    for (let first = 0; first < count && set.index === partitions; first += each) {
      const [slice, length] = [indices + 4 * first, Math.min(each, count - first)];
      sd_find_lists(partitions.at, this.labelling, slice, length, lists);
      set.moveRows(call, intsAt(slice, length), intsAt(lists, length));
      call.progress.report(first / count);
      call.checkAbort();
      yield;
    }
    call.progress.countJob();
  }
}

/**
 * @param {Call} call
 * @param {SetState} set
 * @param {Plan} sizes
 * @param {number} seed
 * @returns {Steps<void>}
 */
export function* buildPartitions(call, set, sizes, seed) {
  const builder = new Builder(call, set, sizes);
  const watcher = (/** @type {number} */ index) => builder.partitions.removed(index);
  set.watchers.add(watcher);
  try {
    yield* call.progress.stage(0.35, builder.train(seed));
    yield* call.progress.stage(0.5, builder.label());
    const listSizes = yield* call.progress.stage(0.5, builder.calibrate());
    yield* call.progress.stage(0.95, builder.place(listSizes));
  } finally {
    set.watchers.delete(watcher);
  }
}
