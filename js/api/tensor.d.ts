// What goes into the verbs, and what comes out.
/// <reference lib="es2020" />
import type { DtypeOf, Read, Returned } from './results.js';
import type { ControlOptions, Handle } from './runtime.js';

/** `slice` names an array over a plain ArrayBuffer in every version of TypeScript. */
type Owned<A extends { slice(): unknown }> = ReturnType<A['slice']>;

/** The typed array that holds each dtype. Complex values are `re, im` interleaved. */
export interface Storage {
  float32: Owned<Float32Array>;
  float64: Owned<Float64Array>;
  complex64: Owned<Float32Array>;
  complex128: Owned<Float64Array>;
  int8: Owned<Int8Array>;
  int16: Owned<Int16Array>;
  int32: Owned<Int32Array>;
  uint8: Owned<Uint8Array>;
  uint16: Owned<Uint16Array>;
  uint32: Owned<Uint32Array>;
  int64: Owned<BigInt64Array>;
  uint64: Owned<BigUint64Array>;
  float16: Owned<Uint16Array>;
}

export type Dtype = keyof Storage;

export type FloatDtype = 'float32' | 'float64';

/** The dtypes that verbs return. They read 64-bit integers as float64, and float16 as float32. */
export type ResultDtype = Exclude<Dtype, 'int64' | 'uint64' | 'float16'>;

/** Any typed array, a Buffer included. */
export type TypedArray = ArrayBufferView & ArrayLike<number | bigint>;

/** Arrays of any depth. `null` and `undefined` are missing values, read as NaN. A Date is its time in milliseconds. */
export type Nested = readonly (number | bigint | boolean | Date | null | undefined | TypedArray | Nested)[];

/** Row-major data with its shape, or a strided view such as those of the `ndarray` package. */
export interface Shaped {
  readonly data: ArrayLike<unknown>;
  readonly shape: ArrayLike<number | bigint>;
  readonly dtype?: Dtype | (string & {});
  readonly stride?: ArrayLike<number>;
  readonly offset?: number;
}

/** A tensor of ONNX Runtime or Transformers.js. */
export interface Dimensioned {
  readonly data: ArrayLike<unknown>;
  readonly dims: ArrayLike<number | bigint>;
  readonly type?: Dtype | (string & {});
}

/** A `Vector` or `Data` of apache-arrow, or a `Column` of Flechette. A null is read as NaN. */
export interface ArrowColumn {
  readonly type: { readonly typeId: number };
  readonly length: number;
}

/** Whatever a verb reads as a tensor. No verb changes its inputs. */
export type Input = TypedArray | Nested | Shaped | Dimensioned | ArrowColumn | Resident | number | bigint;

/** A result: a typed array that the caller owns, with its shape. */
export interface Tensor<D extends Dtype = ResultDtype> {
  readonly data: Storage[D];
  readonly shape: number[];
  readonly dtype: D;
  /** Nested arrays, as deep as the rank; a number at rank 0; `[re, im]` for a complex value. */
  toArray(): any;
  /** The same data, not copied, in another shape. One length may be −1. */
  reshape(shape: ArrayLike<number | bigint>): Tensor<D>;
}

/** A tensor that stays in wasm memory, from `upload` or `keep: true`. */
export interface Resident<D extends ResultDtype = ResultDtype> extends Handle {
  readonly shape: number[];
  readonly dtype: D;
  /** Copies it out. */
  download(): Tensor<D>;
  /** The same memory in another shape, as a handle of its own. One length may be −1. */
  reshape(shape: ArrayLike<number | bigint>): Resident<D>;
}

export interface LayoutOptions<D extends Dtype = Dtype> {
  shape?: ArrayLike<number | bigint>;
  dtype?: D;
}

/** Copies a tensor into wasm memory, so that later calls need not. */
export function upload<X extends Input>(x: X, options?: ControlOptions): Returned<Resident<Read<DtypeOf<X>>>>;

/** Builds a Tensor, with a copy of the values converted to `dtype`. */
export function tensor<X extends Input, D extends Dtype = DtypeOf<X>>(
  input: X,
  options?: LayoutOptions<D>,
): Tensor<NoInfer<D>>;

/** Reads raw little-endian bytes, at any alignment, into a Tensor. */
export function fromBytes<D extends Dtype>(
  bytes: ArrayBufferLike | ArrayBufferView,
  options: LayoutOptions<D> & { dtype: D },
): Tensor<D>;

export {};
