// Reductions over axes, ids and offsets.
import type { AxisOptions, Groups, IdOptions } from './ids.js';
import type { Checked, DtypeOf, Real, Reduced, Result, Returned } from './results.js';
import type { ResultOptions } from './runtime.js';
import type { Input } from './tensor.js';

export type Reducer =
  | 'sum'
  | 'add'
  | 'count'
  | 'prod'
  | 'mul'
  | 'mean'
  | 'var'
  | 'std'
  | 'max'
  | 'amax'
  | 'min'
  | 'amin'
  | 'max_no_inf'
  | 'min_no_inf'
  | 'argmax'
  | 'argmin'
  | 'first'
  | 'last'
  | 'logsumexp'
  | 'median'
  | 'quantile';

/** The reducers that `|` can join: all but those that give int32. */
export type JoinableReducer = Exclude<Reducer, 'count' | 'argmax' | 'argmin'>;

/** One reducer; an array, for an object keyed by name; or `'mean|max'`, joined along the last axis. */
export type Op = Reducer | readonly Reducer[] | `${JoinableReducer}|${string}`;

export interface ReducerOptions {
  /** `var` and `std` divide by n − correction. Default 0; 1 gives the unbiased estimate. */
  correction?: number;
  /** Leaves NaNs out, element by element. */
  skipNaN?: boolean;
  /** The result for no values, for every reducer or by name. */
  empty?: number | { readonly [R in Reducer]?: number };
  /** For `quantile`: a number in 0…1, or a list of them, which adds a last axis. */
  q?: number | ArrayLike<number>;
}

export interface ReduceOptions<K extends boolean = false> extends ReducerOptions, ResultOptions<K> {
  /** The axes to reduce, negative from the end. Default: all. */
  axis?: number | readonly number[];
  /** Reduces every axis but those in `axis`. */
  exclude?: boolean;
  /** Leaves the reduced axes in the shape, with length 1. */
  keepDims?: boolean;
  /** The centre that `var` and `std` measure from, in the result's shape. */
  mean?: Input;
  /**
   * For `sum`, `mean`, `var` and `std`: a vector along the one reduced axis, or shaped like the leading
   * axes of `x`. Weight 0 leaves a value out.
   */
  weights?: Input;
  /** Flags, shaped as `weights` are. A value whose flag is false is left out. */
  mask?: Input;
}

export interface SegmentOptions<K extends boolean = false>
  extends AxisOptions, ReducerOptions, ResultOptions<K> {
  /** For `sum`, `mean`, `var` and `std`, one per slice. Weight 0 leaves a slice out. */
  weights?: Input;
  /** A flag per slice. A slice whose flag is false is left out. */
  mask?: Input;
}

export interface ScatterOptions<K extends boolean = false> extends SegmentOptions<K>, IdOptions {}

export interface ScatterSoftmaxOptions<K extends boolean = false>
  extends AxisOptions, IdOptions, ResultOptions<K> {}

/** Reduces `x` over some axes or all, as NumPy does. An array of reducers shares one pass. */
export function reduce<
  X extends Input,
  const O extends Reducer | readonly Reducer[],
  K extends boolean = false,
>(x: X, op: O, options?: ReduceOptions<K>): Returned<Reduced<O, DtypeOf<X>, K>>;

/** `reduce(x, 'sum', options)`. The sum of nothing is 0. */
export function sum<X extends Input, K extends boolean = false>(
  x: X,
  options?: ReduceOptions<K>,
): Returned<Reduced<'sum', DtypeOf<X>, K>>;

/** `reduce(x, 'mean', options)`. The mean of nothing is NaN. */
export function mean<X extends Input, K extends boolean = false>(
  x: X,
  options?: ReduceOptions<K>,
): Returned<Reduced<'mean', DtypeOf<X>, K>>;

/** `reduce(x, 'var', options)`. `correction: 1` gives the unbiased estimate. */
export function variance<X extends Input, K extends boolean = false>(
  x: X,
  options?: ReduceOptions<K>,
): Returned<Reduced<'var', DtypeOf<X>, K>>;

/** `reduce(x, 'std', options)`: the root of `variance`. */
export function std<X extends Input, K extends boolean = false>(
  x: X,
  options?: ReduceOptions<K>,
): Returned<Reduced<'std', DtypeOf<X>, K>>;

/** Reduces slice i of `x` into segment `index[i]`, as PyG does. The ids come in any order. */
export function scatter<X extends Input, const O extends Op = 'sum', K extends boolean = false>(
  x: X,
  index: Input | Groups,
  op?: Checked<O>,
  options?: ScatterOptions<K>,
): Returned<Reduced<O, DtypeOf<X>, K>>;

/** Reduces the slices of `x` from `offsets[s]` up to `offsets[s + 1]` into segment s. */
export function segment<X extends Input, const O extends Op = 'sum', K extends boolean = false>(
  x: X,
  offsets: Input,
  op?: Checked<O>,
  options?: SegmentOptions<K>,
): Returned<Reduced<O, DtypeOf<X>, K>>;

/** The softmax of `x` within each segment, in the shape of `x`. */
export function scatterSoftmax<X extends Input, K extends boolean = false>(
  x: X,
  index: Input | Groups,
  options?: ScatterSoftmaxOptions<K>,
): Returned<Result<Real<DtypeOf<X>>, K>>;

export {};
