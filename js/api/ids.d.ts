// Ids that say which group each slice belongs to.
import type { DtypeOf, Read, Result, Returned } from './results.js';
import type { ControlOptions, Handle, ResultOptions } from './runtime.js';
import type { Input } from './tensor.js';

export interface AxisOptions {
  /** The axis of `x` whose slices are meant. Default 0. */
  axis?: number;
}

export interface IdOptions {
  /** The number of segments. Default: the largest id + 1. */
  size?: number;
  /** An id whose slices are skipped, such as −1. */
  ignoreIndex?: number | bigint;
}

export interface GatherOptions<K extends boolean = false> extends AxisOptions, ResultOptions<K> {
  /** An id that gives zeros, such as −1. */
  ignoreIndex?: number | bigint;
}

export interface GroupsOptions extends IdOptions, ControlOptions {}

/** Ids that are checked and sorted once, to be passed as `index`. */
export interface Groups extends Handle {
  /** The number of segments. */
  readonly size: number;
  /** The number of ids. */
  readonly length: number;
}

/** Slice `index[i]` of `x` for every i. The shape of `index` replaces the axis. */
export function gather<X extends Input, K extends boolean = false>(
  x: X,
  index: Input | Groups,
  options?: GatherOptions<K>,
): Returned<Result<Read<DtypeOf<X>>, K>>;

/** Checks and sorts ids once, for many calls that take them as `index`. */
export function groups(index: Input, options?: GroupsOptions): Returned<Groups>;

export {};
