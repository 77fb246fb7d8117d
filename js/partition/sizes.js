// How many clusters a set gets, and how much is spent on training and calibrating them.
import { SD_GEOMETRY_EUCLIDEAN } from '../wasm/distance.js';
import { SD_MAX_CLUSTERS, SD_MAX_LIST_LENGTH } from '../wasm/partition.js';
import { MAX_CENTROID_BYTES, MAX_REMOVED_BYTES, MAX_SAMPLES } from './partitions.js';

/**
 * @import { MetricSpace } from '../distance/space.js'
 * @import { Sizes } from './partitions.js'
 */

const LEAST_CLUSTERS = 16;
/** With so many points to a cluster, the centroids take under 4% of even an int8 set's memory. */
const LEAST_CLUSTER_POINTS = 128;
/** The calibration's share of the memory of the rows, and its bytes for each neighbour. */
const [CALIBRATION_SHARE, NEIGHBOUR_BYTES] = [0.05, 6];
/** Up to this width a k-d tree finds the exact neighbours sooner. */
const TREE_WIDTH = 8;
const TRAINING_POINTS = 32;

export const TRAINING_ROUNDS = 6;

/**
 * The sizes of a set's partitions and of their training sample; undefined if it would gain nothing.
 * @param {MetricSpace} space
 * @param {{ size: number, nextIndex: number, storage?: { bytes: number } }} set
 * @param {number} [k] the only number of neighbours that will be asked for, if that is known
 * @returns {Sizes & { training: number } | undefined}
 */
export function chooseSizes({ metric, width, rowBytes, stored }, { size, nextIndex, storage = stored }, k) {
  // The usual rule for an inverted file: ranking the centroids then takes about as long as a few lists.
  const wanted = Math.min(4 * Math.sqrt(size), size / LEAST_CLUSTER_POINTS);
  const clusters = Math.floor(Math.min(wanted, SD_MAX_CLUSTERS, MAX_CENTROID_BYTES / rowBytes));
  if (clusters < LEAST_CLUSTERS) return undefined;
  if (metric.geometry === SD_GEOMETRY_EUCLIDEAN && width <= TREE_WIDTH) return undefined;
  const affordable = (CALIBRATION_SHARE * size * width * storage.bytes) / NEIGHBOUR_BYTES / MAX_SAMPLES;
  return {
    clusters,
    training: clusters * TRAINING_POINTS,
    samples: MAX_SAMPLES,
    length: Math.min(k ?? Math.ceil(affordable), SD_MAX_LIST_LENGTH),
    indexLimit: nextIndex,
    // Where indices are sparse, several share a bit, and a point may be taken for changed when it is not.
    removedBytes: Math.min(2 ** Math.ceil(Math.log2(Math.min(nextIndex, 4 * size) / 8)), MAX_REMOVED_BYTES),
  };
}
