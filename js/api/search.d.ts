// Nearest-neighbour and radius search.
import type { MetricChoice } from './distance.js';
import type { Measured, Result, Returned } from './results.js';
import type { KeepOptions } from './runtime.js';
import type { PointId, PointIds, PointSet } from './store.js';
import type { Input } from './tensor.js';

export interface SearchOptions<K extends boolean = false> extends MetricChoice, KeepOptions<K> {
  /** One flag per index of the points; a falsy one leaves that point out. */
  mask?: Input;
  /** The ids, or for a matrix the indices, of the only points to search. Unknown ones are skipped. */
  only?: PointIds;
  /** An id per query, which is compared only with the points with that id in `pointBatch`. */
  queryBatch?: Input;
  /** An id per index of the points. It goes with `queryBatch`. */
  pointBatch?: Input;
}

export interface RecallOption {
  /** Allows an approximate search that finds at least this share of the true neighbours, on average. See `partition`. */
  recall?: number;
}

export interface KnnOptions<K extends boolean = false> extends SearchOptions<K>, RecallOption {}

export interface RadiusOptions<K extends boolean = false> extends SearchOptions<K> {
  /** Keeps only this many of the nearest, for each query. */
  maxNeighbors?: number;
}

export interface KnnGraphOptions<K extends boolean = false>
  extends MetricChoice, RecallOption, KeepOptions<K> {
  /** An id per index of the points; only points with equal ids are neighbours. */
  batch?: Input;
  /** Counts each point among its own k neighbours. */
  loop?: boolean;
}

export interface RadiusGraphOptions<K extends boolean = false> extends MetricChoice, KeepOptions<K> {
  /** An id per point; only points with equal ids are neighbours. */
  batch?: Input;
  /** Counts each point among its own neighbours. */
  loop?: boolean;
  /** Keeps only this many of the nearest, for each point. */
  maxNeighbors?: number;
}

/** A search among the points of a set also has `ids`, if the set was given them. */
type Found<Results, Points, Id> = [Points] extends [Input]
  ? Results
  : Results & {
      /** The id beside each of `indices.data`, or `null` for −1. */
      ids?: Id[];
    };

/** The k nearest points to each query, `[m, k]`, nearest first, padded with index −1. */
export function knn<X extends Input | PointSet, Y extends Input | PointSet, K extends boolean = false>(
  queries: X,
  points: Y,
  k: number,
  options?: KnnOptions<K>,
): Returned<
  Found<
    {
      indices: Result<'int32', K>;
      distances: Result<Measured<X, Y>, K>;
    },
    Y,
    PointId | null
  >
>;

/**
 * The points within `r` of each query, nearest first. Those of query i start at `offsets[i]`.
 * `r` is one radius, or one for each query.
 */
export function radius<X extends Input | PointSet, Y extends Input | PointSet, K extends boolean = false>(
  queries: X,
  points: Y,
  r: number | Input,
  options?: RadiusOptions<K>,
): Returned<
  Found<
    {
      offsets: Result<'int32', K>;
      indices: Result<'int32', K>;
      distances: Result<Measured<X, Y>, K>;
    },
    Y,
    PointId
  >
>;

/** An edge to each point from each of its k nearest others, by point, nearest first. */
export function knnGraph<X extends Input | PointSet, K extends boolean = false>(
  points: X,
  k: number,
  options?: KnnGraphOptions<K>,
): Returned<{ source: Result<'int32', K>; target: Result<'int32', K>; distances: Result<Measured<X, X>, K> }>;

/** An edge to each point from each other point within `r`, by point, nearest first. */
export function radiusGraph<X extends Input | PointSet, K extends boolean = false>(
  points: X,
  r: number,
  options?: RadiusGraphOptions<K>,
): Returned<{ source: Result<'int32', K>; target: Result<'int32', K>; distances: Result<Measured<X, X>, K> }>;

export {};
