// The dense parts of a neural network's layer.
import type { Measured, Result, Returned } from './results.js';
import type { ResultOptions } from './runtime.js';
import type { Input } from './tensor.js';

/** As in PyTorch. `'gelu'` is the exact form, and `'elu'` has α = 1. */
export type Activation = 'relu' | 'leaky_relu' | 'elu' | 'gelu' | 'silu' | 'sigmoid' | 'tanh';

export interface ActivationOptions {
  /** Applied to each element. NaN stays NaN. */
  activation?: Activation;
  /** Of `'leaky_relu'` below 0. Default 0.01. */
  slope?: number;
}

export interface AddOptions<K extends boolean = false> extends ResultOptions<K>, ActivationOptions {
  /** The factor of `y`. Default 1. */
  scale?: number;
}

export interface LinearOptions<B extends Input = Input, K extends boolean = false>
  extends ResultOptions<K>, ActivationOptions {
  /** `[out]`. */
  bias?: B;
}

/** activation(x · weightᵀ + bias), for `x` `[…, in]` and `weight` `[out, in]`. A Resident `weight` is packed only once. */
export function linear<X extends Input, W extends Input, B extends Input = W, K extends boolean = false>(
  x: X,
  weight: W,
  options?: LinearOptions<B, K>,
): Returned<Result<Measured<X, W> | Measured<X, B>, K>>;

/** activation(x + scale × y), where `y` is shaped like `x` or its last axes, or is a number. */
export function add<X extends Input, Y extends Input | number, K extends boolean = false>(
  x: X,
  y: Y,
  options?: AddOptions<K>,
): Returned<Result<Measured<X, Y>, K>>;

export {};
