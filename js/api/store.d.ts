// PointSet: a store of vectors.
import type { Metric, MetricChoice } from './distance.js';
import type { Returned } from './results.js';
import type { ControlOptions, Handle } from './runtime.js';
import type { Input, Tensor } from './tensor.js';

/** A string or a safe integer. In a set that was given no ids, a point's id is its index. */
export type PointId = string | number;
/** One id stands for a list of one. */
export type PointIds = PointId | bigint | Iterable<PointId | bigint> | Input;

/** `'int8'` keeps whole numbers and a scale for each row. All but `'float64'` are measured in float32. */
export type PointStorage = 'float64' | 'float32' | 'float16' | 'int8';

export interface PointSetOptions extends MetricChoice, ControlOptions {
  /** One for each row. A set has given ids for all of its points or for none. */
  ids?: PointIds;
  /** How the rows are kept. By default the first rows choose float32 or float64. */
  storage?: PointStorage;
}

/** A set's file, as chunks that can be read once. Until then it keeps the rows as they were. */
export interface SavedSet extends Handle, Iterable<Chunk>, AsyncIterable<Chunk> {}

/** Points prepared once for a metric, to be passed in place of a matrix. */
export interface PointSet extends Handle {
  /** The number of points present. */
  readonly size: number;
  /** The index that the next point will get, and the length of a `mask` or a `pointBatch`. */
  readonly nextIndex: number;
  /** Their width; 0 until there is one. */
  readonly dim: number;
  /** The metric's own name, even if an alias was given. */
  readonly metric: Metric;
  /** Undefined until it is given or the first rows choose it. `'uint8'` under `bithamming`. */
  readonly storage: PointStorage | 'uint8' | undefined;
  /** Over all calls of `knn`: the pairs of query and point, and those that were scored in full. */
  readonly stats: { pairs: number; scored: number };
  /** Adds rows, or one 1-D row, and returns the first new index. An id that is present is a RangeError. */
  add(rows: Input, ids?: PointIds): number;
  /** Replaces the rows of known ids, which keep their indices, and adds the others. */
  upsert(rows: Input, ids: PointIds): void;
  /** Returns how many of the ids were present. */
  remove(ids: PointIds): number;
  /** The rows as they are stored, `[ids, dim]`. An unknown id is a RangeError. */
  get(ids: PointIds): Tensor<'float32' | 'float64' | 'uint8'>;
  has(id: PointId | bigint): boolean;
  /** Every id, in order of index. */
  ids(): PointId[];
  /** The set as it is now, as a safetensors file: `await writeFile(path, set.save())`. */
  save(): SavedSet;
}

/** Prepares points for many searches. `pointSet([])` takes its width from the first rows added. */
export function pointSet(points: Input, options?: PointSetOptions): Returned<PointSet>;

/** Reads what `save` wrote. Only the async entry point takes a Blob or an async iterable. */
export function loadPointSet(source: FileSource, options?: ControlOptions): Returned<PointSet>;

type Chunk = ReturnType<Uint8Array['slice']>;
type Bytes = ArrayBufferLike | ArrayBufferView;
type FileSource =
  Bytes | Iterable<Bytes> | AsyncIterable<Bytes> | { readonly size: number; stream(): unknown };

export {};
