// k-means.
import type { Measured, Result, Returned } from './results.js';
import type { KeepOptions } from './runtime.js';
import type { Input } from './tensor.js';

export interface KmeansOptions<K extends boolean = false> extends KeepOptions<K> {
  /** The first centroids, `[k, d]`. By default greedy k-means++ chooses them. */
  init?: Input;
  /** A whole number that decides the draws of k-means++. Default 0. */
  seed?: number;
  /** The most rounds to run. Default 100. */
  maxIterations?: number;
  /** Stops once the centroids' squared moves add up to at most this times the columns' mean variance. Default 1e-4. */
  tolerance?: number;
  /** With `'cosine'`, rows are clustered by direction, and the centroids have unit length. */
  metric?: 'euclidean' | 'cosine';
}

/** Clusters the rows of `x` by Lloyd's algorithm. */
export function kmeans<X extends Input, K extends boolean = false>(
  x: X,
  k: number,
  options?: KmeansOptions<K>,
): Returned<{
  /** `[k, d]`. */
  centroids: Result<Measured<X, X>, K>;
  /** The nearest of those centroids to each row. */
  labels: Result<'int32', K>;
  /** The sum of the rows' squared distances from their centroids, or of their cosine distances. */
  inertia: number;
  /** The rounds that were run. */
  iterations: number;
}>;

export {};
