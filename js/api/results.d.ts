// How the type of a result follows from the call. Where an input's dtype is not known, it is a union.
import type { JoinableReducer, Op } from './reduce.js';
import type { PointSet } from './store.js';
import type { Dtype, FloatDtype, Resident, ResultDtype, Tensor } from './tensor.js';

/** What a verb returns. The build changes this for `segdist/sync`. */
export type Returned<T> = Promise<T>;

interface DtypeByTag {
  Float16Array: 'float16';
  Float32Array: 'float32';
  Float64Array: 'float64';
  Int8Array: 'int8';
  Int16Array: 'int16';
  Int32Array: 'int32';
  Uint8Array: 'uint8';
  Uint8ClampedArray: 'uint8';
  Uint16Array: 'uint16';
  Uint32Array: 'uint32';
  BigInt64Array: 'int64';
  BigUint64Array: 'uint64';
}

type Tagged<T> = { readonly [Symbol.toStringTag]: T };
type Plain = number | bigint | boolean | Date | null | undefined | readonly Plain[];

/** JS numbers are 'plain': float64, unless the other operand of a distance is narrower. */
type KindOfData<A> = A extends Plain
  ? 'plain'
  : A extends Tagged<infer T extends keyof DtypeByTag> | readonly Tagged<infer T extends keyof DtypeByTag>[]
    ? DtypeByTag[T]
    : Dtype;

type KindOf<X> = X extends { dtype: infer D extends Dtype } | { type: infer D extends Dtype }
  ? D
  : KindOfData<X extends { data: infer A } ? A : X>;

/** The dtype that an input is stored in. */
export type DtypeOf<X> = Exclude<KindOf<X>, 'plain'> | ('plain' extends KindOf<X> ? 'float64' : never);

/** The dtype that stored values are read as. */
export type Read<D> = D extends ResultDtype ? D : D extends 'float16' ? 'float32' : 'float64';

/** The dtype of real arithmetic on them. */
export type Real<D> = D extends 'float32' | 'float16' | 'complex64' ? 'float32' : 'float64';

type ReducedDtype<R, D> = R extends 'count' | 'argmax' | 'argmin'
  ? 'int32'
  : R extends 'max' | 'amax' | 'min' | 'amin' | 'max_no_inf' | 'min_no_inf' | 'first' | 'last'
    ? Read<D>
    : R extends 'var' | 'std'
      ? Real<D>
      : D extends 'complex64' | 'complex128'
        ? D
        : Real<D>;

type Narrow = 'float32' | 'float16' | 'int8' | 'uint8' | 'int16' | 'uint16';

/** Two plain operands give float64, but float32 under `bithamming`. */
type MeasuredDtype<A, B> = A extends Narrow | 'plain'
  ? B extends Narrow | 'plain'
    ? A | B extends 'plain'
      ? FloatDtype
      : 'float32'
    : 'float64'
  : 'float64';

/** The dtype of the distances between two operands. */
export type Measured<X, Y> = Y extends PointSet ? FloatDtype : MeasuredDtype<KindOf<X>, KindOf<Y>>;

/** One result, as the option `keep` has it. */
export type Result<D extends ResultDtype, K> = K extends true ? Resident<D> : Tensor<D>;

/** One result for a reducer or a `|` list; an object of them for an array of reducers. */
export type Reduced<O extends Op, D, K> = O extends readonly (infer R extends string)[]
  ? { [Name in R]: Result<ReducedDtype<Name, D>, K> }
  : Result<ReducedDtype<O, D>, K>;

/** One result for a set's name; an array of them for an array of names. */
export type PerSet<S, T> = S extends string ? T : T[];

type Joins<O> = O extends `${JoinableReducer}|${infer Rest}`
  ? Joins<Rest>
  : O extends JoinableReducer
    ? unknown
    : never;

/** Refuses a `|` list with a bad name after the first, which `Op` alone lets through. */
export type Checked<O> = O extends `${string}|${string}` ? O & Joins<O> : O;

export {};
