// Choosing some of the points.
import type { MetricChoice } from './distance.js';
import type { Result, Returned } from './results.js';
import type { ResultOptions } from './runtime.js';
import type { PointSet } from './store.js';
import type { Input } from './tensor.js';

export interface FarthestPointsOptions<K extends boolean = false> extends MetricChoice, ResultOptions<K> {
  /** The index of the first pick; by default the first point. */
  start?: number;
  /** An id from 0 up per point. Each batch is sampled by itself, from its first point. */
  batch?: Input;
}

/**
 * The indices of `count` points, each the farthest from those before it, padded with −1. With `batch`,
 * `[batches, count]`.
 */
export function farthestPoints<K extends boolean = false>(
  points: Input | PointSet,
  count: number,
  options?: FarthestPointsOptions<K>,
): Returned<Result<'int32', K>>;

export {};
