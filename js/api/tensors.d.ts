// What goes into the verbs, and what comes out.
/// <reference lib="es2020" />
/// <reference lib="esnext.disposable" />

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

/** Arrays of any depth. `null` and `undefined` are missing values, read as NaN. */
export type Nested = readonly (number | bigint | boolean | null | undefined | TypedArray | Nested)[];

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

/** Whatever a verb reads as a tensor. No verb changes its inputs. */
export type Input = TypedArray | Nested | Shaped | Dimensioned | Resident | number | bigint;

/** A result: a typed array that the caller owns, with its shape. */
export interface Tensor<D extends Dtype = ResultDtype> {
  readonly data: Storage[D];
  readonly shape: number[];
  readonly dtype: D;
  /** Nested arrays, as deep as the rank; a number at rank 0; `[re, im]` for a complex value. */
  toArray(): any;
}

/** Something in wasm memory. The garbage collector frees it, unless `dispose()` or `using` has. */
export interface Handle extends Disposable {
  /** Frees it now, or when the calls already made with it end. Any later use is a TypeError. */
  dispose(): void;
}

/** A tensor that stays in wasm memory, from `upload` or `keep: true`. */
export interface Resident<D extends ResultDtype = ResultDtype> extends Handle {
  readonly shape: number[];
  readonly dtype: D;
  /** Copies it out. */
  download(): Tensor<D>;
}

/** Ids that are checked and sorted once, to be passed as `index`. */
export interface Groups extends Handle {
  /** The number of segments. */
  readonly size: number;
  /** The number of ids. */
  readonly length: number;
}

/** Node sets and edge sets, with their stored features. Each `sizes` has an entry per component. */
export interface Graph extends Handle {
  readonly components: number;
  readonly nodeSets: Readonly<Record<string, { sizes: number[] }>>;
  readonly edgeSets: Readonly<Record<string, { sizes: number[]; from: string; to: string }>>;
}

/** Points prepared once for a metric, to be passed as `points` or `y`. */
export interface PointSet extends Handle {
  /** The number of points. */
  readonly size: number;
  /** Their width; 0 until there is one. */
  readonly dim: number;
  /** The metric's own name, even if an alias was given. */
  readonly metric: import('./options.js').Metric;
  /** Over all calls of `knn`: the pairs of query and point, and those that were scored in full. */
  readonly stats: { pairs: number; scored: number };
  /** Appends rows, or one 1-D row, and returns the first new index. */
  add(rows: Input): number;
}

export interface Info {
  /** How many threads compute; 1 where there can be no workers. */
  threads: number;
  relaxedSimd: boolean;
  /** Wasm memory, in bytes. */
  memory: { used: number; reserved: number };
}

export {};
