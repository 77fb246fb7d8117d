// How many clusters a set gets, and how much is spent on training and calibrating them.
import { SD_MAX_CLUSTERS, SD_MAX_LIST_LENGTH } from '../wasm/partition.js';
import { sd_lasting_tree_pays } from '../wasm/search.js';
import { MAX_CENTROID_BYTES, MAX_REMOVED_BYTES, MAX_SAMPLES } from './partitions.js';

/**
 * @import { MetricSpace } from '../distance/space.js'
 * @import { Sizes } from './partitions.js'
 */

/**
 * @typedef {object} Effort
 * @property {number} training how many points to train on
 * @property {number} rounds
 * @property {number} copies the most copies of a sample, itself included, that calibration leaves out
 * @typedef {Sizes & Effort} Plan
 */

const LEAST_CLUSTERS = 16;
/** With so many points to a cluster, the centroids take under 3% of even an int8 set's memory. */
const LEAST_CLUSTER_POINTS = 192;
/** The calibration's share of the memory of the rows, and its bytes for each neighbour. */
const [CALIBRATION_SHARE, NEIGHBOUR_BYTES] = [0.05, 6];
/** Few rounds on a large sample give better clusters than many on a small one, for the same work. */
const [TRAINING_POINTS, TRAINING_ROUNDS] = [64, 3];
const MAX_COPIES = 64;
const MAX_TRAINING_BYTES = 192 << 20;
/** The number of neighbours by which to judge a tree. */
const USUAL_K = 10;

/**
 * The sizes of a set's partitions and of their training sample; undefined if it would gain nothing.
 * @param {MetricSpace} space
 * @param {{ size: number, nextIndex: number, storage?: { bytes: number } }} set
 * @param {number} [k] that of the neighbour graph, if they are only for that
 * @returns {Plan | undefined}
 */
export function chooseSizes({ request, width, rowBytes, stored }, { size, nextIndex, storage = stored }, k) {
  // The usual rule for an inverted file: ranking the centroids then takes about as long as a few lists.
  const wanted = Math.min(4 * Math.sqrt(size), size / LEAST_CLUSTER_POINTS);
  const clusters = Math.floor(Math.min(wanted, SD_MAX_CLUSTERS, MAX_CENTROID_BYTES / rowBytes));
  if (clusters < LEAST_CLUSTERS) return undefined;
  // A set has one index, and for few columns a k-d tree finds the exact neighbours as soon.
  if (sd_lasting_tree_pays(request, size, k ?? USUAL_K)) return undefined;
  const training = Math.min(clusters * TRAINING_POINTS, Math.floor(MAX_TRAINING_BYTES / rowBytes));
  const affordable = (CALIBRATION_SHARE * size * width * storage.bytes) / NEIGHBOUR_BYTES / MAX_SAMPLES;
  return {
    clusters,
    training,
    rounds: Math.round((TRAINING_ROUNDS * TRAINING_POINTS * clusters) / training),
    // New queries have no copies among the points, but those of a graph do.
    copies: k ? 1 : MAX_COPIES,
    samples: MAX_SAMPLES,
    length: Math.min(k ?? Math.ceil(affordable), SD_MAX_LIST_LENGTH),
    indexLimit: nextIndex,
    // Where indices are sparse, several share a bit, and a point may be taken for changed when it is not.
    removedBytes: Math.min(2 ** Math.ceil(Math.log2(Math.min(nextIndex, 4 * size) / 8)), MAX_REMOVED_BYTES),
  };
}
