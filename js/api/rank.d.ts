// The k largest or smallest values.
import type { Groups, IdOptions } from './ids.js';
import type { DtypeOf, Real, Result, Returned } from './results.js';
import type { KeepOptions } from './runtime.js';
import type { Input } from './tensor.js';

export interface TopKOptions<K extends boolean = false> extends IdOptions, KeepOptions<K> {
  /** The axis to rank along. Default: the last; with `index`, the first. */
  axis?: number;
  /** The group of each slice along the axis. Each group is ranked by itself. */
  index?: Input | Groups;
  /** Gives the smallest values in place of the largest. */
  smallest?: boolean;
}

/**
 * The k largest values in order, the first of equals first, with their positions along the axis.
 * NaN is left out; NaN and −1 fill the rest. `k` replaces the axis, or `size, k` does with `index`.
 */
export function topK<X extends Input, K extends boolean = false>(
  x: X,
  k: number,
  options?: TopKOptions<K>,
): Returned<{ values: Result<Real<DtypeOf<X>>, K>; indices: Result<'int32', K> }>;

export {};
