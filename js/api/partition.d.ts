// Partitions, for approximate search.
import type { Returned } from './results.js';
import type { ControlOptions } from './runtime.js';
import type { PointSet } from './store.js';

export interface PartitionOptions extends ControlOptions {
  /** A whole number that decides which points are sampled. Default 0. */
  seed?: number;
}

/** Clusters a set's rows, so that a search with `recall` can skip the far ones. For `euclidean`, `sqeuclidean`, `cosine` and `dot`. */
export function partition(set: PointSet, options?: PartitionOptions): Returned<void>;

export {};
