// What a partitioned set keeps beside its rows: the centroids, and the calibration of recall.
import { viewOf } from '../runtime/transfer.js';
import { int32, sizeOf, uint16, uint8 } from '../tensor/dtypes.js';
import {
  SD_MAX_CLUSTERS,
  SD_MAX_LIST_LENGTH,
  SD_PROFILED_SAMPLES,
  sd_forget_reach,
  sd_partitions_bytes,
  sd_plan_partitions,
} from '../wasm/partition.js';

/**
 * @import { MetricSpace } from '../distance/space.js'
 * @import { SavedFile } from '../files/read.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { SetIndex, SetState } from '../search/sets.js'
 */

export const MAX_SAMPLES = 1024;
export const MAX_CENTROID_BYTES = 8 << 20;
export const MAX_REMOVED_BYTES = 16 << 20;

/**
 * @typedef {object} Sizes
 * @property {number} clusters
 * @property {number} samples the points on which recall is calibrated
 * @property {number} length how many neighbours of each are known
 * @property {number} indexLimit the set's nextIndex when it was partitioned
 * @property {number} removedBytes a power of two
 */

/**
 * Its tensors, by their names in a file. partition.h says what they hold.
 * @param {MetricSpace} space
 * @param {Sizes} sizes
 */
function tensorsOf({ dtype, width }, { clusters, samples, length, removedBytes }) {
  return [
    { name: 'centroids', dtype, shape: [clusters, width] },
    { name: 'samples', dtype: int32, shape: [samples] },
    { name: 'sample_neighbors', dtype: int32, shape: [samples, length] },
    { name: 'neighbor_depths', dtype: uint16, shape: [samples, length] },
    { name: 'cluster_depths', dtype: uint16, shape: [SD_PROFILED_SAMPLES, clusters] },
    { name: 'changed', dtype: uint8, shape: [removedBytes] },
  ].map((tensor) => ({ ...tensor, bytes: sizeOf(tensor.shape) * tensor.dtype.bytes }));
}

/** @implements {SetIndex} */
export class Partitions {
  #request;
  #changed;

  /**
   * Takes the memory. It lasts until the call ends, or as long as a set has it as its index.
   * @param {Call} call
   * @param {MetricSpace} space
   * @param {Sizes} sizes
   */
  constructor(call, space, sizes) {
    const store = (this.store = call.memory.child());
    this.sizes = sizes;
    this.tensors = tensorsOf(space, sizes).map((tensor) => ({ ...tensor, at: store.allocate(tensor.bytes) }));
    const [centroids, indices, neighbours, depths, profiles, removed] = this.tensors.map(({ at }) => at);
    const { clusters, samples, length, indexLimit, removedBytes } = sizes;
    const calibration = { samples, length, indices, neighbours, depths, profiles, removed };
    this.centroids = centroids;
    this.#changed = removed;
    this.#request = {
      space: space.request,
      clusters,
      centroids,
      calibration: { ...calibration, index_limit: indexLimit, removed_bits: 8 * removedBytes },
    };
    /** An sd_partitions. */
    this.at = store.allocate(sd_partitions_bytes(this.#request));
    call.inputs.commit();
    this.#changedBits().fill(0);
  }

  #changedBits() {
    return viewOf(uint8).subarray(this.#changed, this.#changed + this.sizes.removedBytes);
  }

  /**
   * Makes the centroids ready for searches, once they are written.
   * @param {Call} call
   */
  *encode(call) {
    const job = call.memory.job();
    sd_plan_partitions(job, this.at, this.#request);
    call.progress.share = 0;
    yield job;
  }

  describe() {
    return this.at;
  }

  /** @param {number} index of a point that has been removed or replaced */
  removed(index) {
    const { indexLimit, removedBytes } = this.sizes;
    if (index >= indexLimit) return;
    viewOf(uint8)[this.#changed + ((index >> 3) % removedBytes)] |= 1 << (index & 7);
    sd_forget_reach(this.at);
  }

  saved() {
    // Only these bits can change while the file is being written.
    const changed = this.#changedBits().slice();
    return {
      metadata: { partitions: { index_limit: this.sizes.indexLimit } },
      tensors: this.tensors.map(({ name, dtype, shape, at, bytes }) => ({
        name,
        dtype,
        shape,
        pieces: () => [at === this.#changed ? changed : { at, bytes }],
      })),
    };
  }
}

/**
 * Gives a set that is being loaded the partitions that its file has. The kernels trust only the sizes.
 * @param {Call} call
 * @param {SetState} set
 * @param {SavedFile} file
 * @returns {Steps<Partitions>} which must still `encode`
 */
export function* readPartitions(call, set, file) {
  const space = /** @type {MetricSpace} */ (set.space);
  const [clusters] = file.shape('centroids', space.dtype, [-1, space.width]);
  const [samples, length] = file.shape('sample_neighbors', int32, [-1, -1]);
  const [removedBytes] = file.shape('changed', uint8, [-1]);
  const indexLimit =
    /** @type {{ index_limit: number } | null} */ (file.metadata.partitions)?.index_limit ?? 0;
  const within = (/** @type {number} */ value, /** @type {number} */ most) =>
    Number.isInteger(value) && value >= 1 && value <= most;
  const fits =
    set.metric.geometry &&
    within(indexLimit, set.nextIndex) &&
    within(clusters, Math.min(SD_MAX_CLUSTERS, MAX_CENTROID_BYTES / space.rowBytes)) &&
    within(samples, MAX_SAMPLES) &&
    within(length, SD_MAX_LIST_LENGTH) &&
    within(removedBytes, MAX_REMOVED_BYTES) &&
    (removedBytes & (removedBytes - 1)) === 0;
  if (!fits) throw file.damaged('its partitions have impossible sizes');
  const partitions = new Partitions(call, space, { clusters, samples, length, indexLimit, removedBytes });
  for (const { name, dtype, shape, at, bytes } of partitions.tensors) {
    file.shape(name, dtype, shape);
    yield* file.read(name, { at, bytes });
  }
  set.setIndex(partitions, clusters);
  return partitions;
}
