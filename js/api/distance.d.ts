// Metrics and distance matrices.
import type { Measured, Result, Returned } from './results.js';
import type { ResultOptions } from './runtime.js';
import type { PointSet } from './store.js';
import type { Input } from './tensor.js';

export type Metric =
  | 'euclidean'
  | 'l2'
  | 'sqeuclidean'
  | 'cityblock'
  | 'l1'
  | 'manhattan'
  | 'chebyshev'
  | 'linf'
  | 'minkowski'
  | 'canberra'
  | 'braycurtis'
  | 'hamming'
  | 'seuclidean'
  | 'mahalanobis'
  | 'cosine'
  | 'correlation'
  | 'dot'
  | 'inner_product'
  | 'jaccard'
  | 'dice'
  | 'russellrao'
  | 'rogerstanimoto'
  | 'sokalsneath'
  | 'yule'
  | 'bithamming'
  | 'haversine'
  | 'kl'
  | 'kl_divergence'
  | 'jensenshannon'
  | 'hellinger'
  | 'kl_raft';

export interface MetricOptions {
  /** For `minkowski`: the exponent, above 0 and up to Infinity. Default 2. */
  p?: number;
  /** For `seuclidean`: the variance of each column. */
  V?: Input;
  /** For `mahalanobis`: the inverse of the covariance matrix. */
  VI?: Input;
  /** For `haversine`: rows are in degrees, in this order. Without it they are `[latitude, longitude]` in radians. */
  degrees?: 'lng,lat' | 'lat,lng';
  /** For `haversine`: distances and radii are lengths on the Earth, in this unit. Without it they are angles in radians. */
  unit?: 'km' | 'm' | 'mi';
}

export interface MetricChoice extends MetricOptions {
  /** Default `'euclidean'`, or that of a PointSet. */
  metric?: Metric;
}

export interface DistanceOptions<K extends boolean = false> extends MetricOptions, ResultOptions<K> {}

/** The distance from each row of `x` to each row of `y`, `[m, n]`, as SciPy gives it. */
export function cdist<X extends Input, Y extends Input | PointSet, K extends boolean = false>(
  x: X,
  y: Y,
  metric?: Metric,
  options?: DistanceOptions<K>,
): Returned<Result<Measured<X, Y>, K>>;

/** The distances between the rows of `x`, as SciPy's condensed vector. The metric must be symmetric. */
export function pdist<X extends Input | PointSet, K extends boolean = false>(
  x: X,
  metric?: Metric,
  options?: DistanceOptions<K>,
): Returned<Result<Measured<X, X>, K>>;

/** The distance from row i of `x` to row i of `y`. A 1-D operand is measured against every row of the other. */
export function pairedDistances<X extends Input, Y extends Input | PointSet, K extends boolean = false>(
  x: X,
  y: Y,
  metric?: Metric,
  options?: DistanceOptions<K>,
): Returned<Result<Measured<X, Y>, K>>;

export {};
