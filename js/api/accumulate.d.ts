// Reducing data that comes in pieces.
import type { Op, ReducerOptions } from './reduce.js';
import type { Checked, Returned } from './results.js';
import type { ControlOptions, Handle } from './runtime.js';
import type { FloatDtype, Input, ResultDtype, Tensor } from './tensor.js';

/** Quantiles and positions cannot be merged. */
type Unmergeable = 'median' | 'quantile' | 'argmax' | 'argmin';
type Mergeable<O> = [Extract<O extends readonly (infer R)[] ? R : O, Unmergeable>] extends [never]
  ? O
  : never;

/** The dtype of the values is known only once they come. */
type AccumulatedTensor<R> = Tensor<
  R extends 'count'
    ? 'float64'
    : R extends 'max' | 'min' | 'max_no_inf' | 'min_no_inf' | 'first' | 'last'
      ? Exclude<ResultDtype, 'complex64' | 'complex128'>
      : FloatDtype
>;

export type Accumulated<O extends Op> = O extends readonly (infer R extends string)[]
  ? { [Name in R]: AccumulatedTensor<Name> }
  : AccumulatedTensor<O>;

export interface AccumulatorOptions
  extends Pick<ReducerOptions, 'skipNaN' | 'correction' | 'empty'>, ControlOptions {}

export interface AccumulateOptions extends ControlOptions {
  /** The key of each row: whatever `factorize` takes. Without keys, all rows go to one result. */
  keys?: object;
  /** One for each row, as in `scatter`. */
  weights?: Input;
  /** One flag for each row. A row whose flag is false is left out. */
  mask?: Input;
}

/** Running statistics by key. Its memory follows the keys, not the rows. */
export interface Accumulator<O extends Op = Op> extends Handle {
  /** Folds in another accumulator with the same reducers and options, or the bytes that one saved. */
  merge(other: Accumulator<O> | ArrayBufferView | ArrayBuffer): void;
  /**
   * The keys in order of first appearance, as `factorize` gives them, and their results, as `scatter`
   * does. `Keys` states their type: an array, an object of arrays, or undefined if none were given.
   */
  result<Keys extends unknown[] | Record<string, unknown[]> | undefined = unknown[]>(): {
    keys: Keys;
    values: Accumulated<O>;
  };
  /** A versioned, verified safetensors file, for `merge` in any process. */
  save(): Uint8Array;
}

/** Makes an empty accumulator, for any reducers but quantiles and positions. */
export function accumulator<const O extends Op = 'sum'>(
  op?: Checked<O> & Mergeable<O>,
  options?: AccumulatorOptions,
): Returned<Accumulator<O>>;

/** Folds in the rows of `x`. Calls take effect in the order made, and one that fails has no effect. */
export function accumulate<O extends Op>(
  acc: Accumulator<O>,
  x: Input,
  options?: AccumulateOptions,
): Returned<void>;

export {};
