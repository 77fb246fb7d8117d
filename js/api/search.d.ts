// Nearest-neighbour and radius search.
import type { Metric, MetricChoice } from './distance.js';
import type { Measured, Result, Returned } from './results.js';
import type { ControlOptions, Handle, KeepOptions } from './runtime.js';
import type { Input } from './tensor.js';

export interface KnnOptions<K extends boolean = false> extends MetricChoice, KeepOptions<K> {
  /** One flag per point; a falsy one leaves it out. */
  mask?: Input;
  /** An id per query, which meets only the points with that id in `pointBatch`. */
  queryBatch?: Input;
  /** An id per point. It goes with `queryBatch`. */
  pointBatch?: Input;
}

export interface RadiusOptions<K extends boolean = false> extends KnnOptions<K> {
  /** Keeps only this many of the nearest, for each query. */
  maxNeighbors?: number;
}

export interface KnnGraphOptions<K extends boolean = false> extends MetricChoice, KeepOptions<K> {
  /** An id per point; only equal ids meet. */
  batch?: Input;
  /** Counts each point among its own k neighbours. */
  loop?: boolean;
}

export interface PointSetOptions extends MetricChoice, ControlOptions {}

/** Points prepared once for a metric, to be passed as `points` or `y`. */
export interface PointSet extends Handle {
  /** The number of points. */
  readonly size: number;
  /** Their width; 0 until there is one. */
  readonly dim: number;
  /** The metric's own name, even if an alias was given. */
  readonly metric: Metric;
  /** Over all calls of `knn`: the pairs of query and point, and those that were scored in full. */
  readonly stats: { pairs: number; scored: number };
  /** Appends rows, or one 1-D row, and returns the first new index. */
  add(rows: Input): number;
}

/** The exact k nearest points to each query, `[m, k]`, nearest first, padded with index −1. */
export function knn<X extends Input, Y extends Input | PointSet, K extends boolean = false>(
  queries: X,
  points: Y,
  k: number,
  options?: KnnOptions<K>,
): Returned<{ indices: Result<'int32', K>; distances: Result<Measured<X, Y>, K> }>;

/** The points within `r` of each query, nearest first. Those of query i start at `offsets[i]`. */
export function radius<X extends Input, Y extends Input | PointSet, K extends boolean = false>(
  queries: X,
  points: Y,
  r: number,
  options?: RadiusOptions<K>,
): Returned<{
  offsets: Result<'int32', K>;
  indices: Result<'int32', K>;
  distances: Result<Measured<X, Y>, K>;
}>;

/** An edge to each point from each of its k nearest others, by point, nearest first. */
export function knnGraph<X extends Input | PointSet, K extends boolean = false>(
  points: X,
  k: number,
  options?: KnnGraphOptions<K>,
): Returned<{ source: Result<'int32', K>; target: Result<'int32', K>; distances: Result<Measured<X, X>, K> }>;

/** Prepares points for many searches. `pointSet([])` takes its width and dtype from the first `add`. */
export function pointSet(points: Input, options?: PointSetOptions): Returned<PointSet>;

export {};
