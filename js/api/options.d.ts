// The names of reducers and metrics, and each verb's options.
import type { Dtype, Input, TypedArray } from './tensors.js';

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
  | 'min'
  | 'max_no_inf'
  | 'min_no_inf'
  | 'argmax'
  | 'argmin'
  | 'logsumexp'
  | 'median'
  | 'quantile';

/** The reducers that `|` can join: all but those that give int32. */
export type JoinableReducer = Exclude<Reducer, 'count' | 'argmax' | 'argmin'>;

/** One reducer; an array, for an object keyed by name; or `'mean|max'`, joined along the last axis. */
export type Op = Reducer | readonly Reducer[] | `${JoinableReducer}|${string}`;

export type Metric =
  | 'euclidean'
  | 'l2'
  | 'sqeuclidean'
  | 'cityblock'
  | 'l1'
  | 'manhattan'
  | 'chebyshev'
  | 'linf'
  | 'minkowski'
  | 'canberra'
  | 'braycurtis'
  | 'hamming'
  | 'seuclidean'
  | 'mahalanobis'
  | 'cosine'
  | 'correlation'
  | 'dot'
  | 'inner_product'
  | 'jaccard'
  | 'dice'
  | 'russellrao'
  | 'rogerstanimoto'
  | 'sokalsneath'
  | 'yule'
  | 'bithamming'
  | 'haversine'
  | 'kl'
  | 'kl_divergence'
  | 'jensenshannon'
  | 'hellinger'
  | 'kl_raft';

/** An AbortSignal, described here so that neither the DOM's types nor Node's are needed. */
export interface Signal {
  readonly aborted: boolean;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

export interface ControlOptions {
  /** Stops the call, which then fails with the signal's reason. */
  signal?: Signal;
  /** Told the fraction done, which ends at 1. */
  onProgress?: (fraction: number) => void;
}

export interface KeepOptions<K extends boolean = false> extends ControlOptions {
  /** Leaves the result in wasm memory, as a Resident. */
  keep?: K;
}

export interface ResultOptions<K extends boolean = false> extends KeepOptions<K> {
  /** An array to fill with a single result: of its type and length, overlapping no input. */
  out?: TypedArray;
}

export interface ReducerOptions {
  /** `var` and `std` divide by n − correction. Default 0; 1 gives the unbiased estimate. */
  correction?: number;
  /** Leaves NaNs out, element by element. */
  skipNaN?: boolean;
  /** The result for no values, for every reducer or by name. */
  empty?: number | { readonly [R in Reducer]?: number };
  /** For `quantile`: a number in 0…1. */
  q?: number;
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
  /** For `sum` and `mean`, in the shape of the leading axes of `x`. Weight 0 leaves a value out. */
  weights?: Input;
}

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

export interface SegmentOptions<K extends boolean = false>
  extends AxisOptions, ReducerOptions, ResultOptions<K> {
  /** For `sum` and `mean`, one per slice. Weight 0 leaves a slice out. */
  weights?: Input;
}

export interface ScatterOptions<K extends boolean = false> extends SegmentOptions<K>, IdOptions {}

export interface ScatterSoftmaxOptions<K extends boolean = false>
  extends AxisOptions, IdOptions, ResultOptions<K> {}

export interface GatherOptions<K extends boolean = false> extends AxisOptions, ResultOptions<K> {
  /** An id that gives zeros, such as −1. */
  ignoreIndex?: number | bigint;
}

export interface GroupsOptions extends IdOptions, ControlOptions {}

/** The number of items in each component; `size: n` is short for `sizes: [n]`. */
type Sizes = { size: number; sizes?: undefined } | { sizes: Input; size?: undefined };

interface Featured {
  /** Tensors with a row per item, which `feature` can name later. */
  features?: Readonly<Record<string, Input>>;
}

interface Edges {
  /** The node at which each edge starts. Ids count across components. */
  source: Input;
  /** The node at which each edge ends. */
  target: Input;
}

export type NodeSetSpec = Sizes & Featured;

/** Without `sizes`, an edge belongs to the component of its source node. */
export type EdgeSetSpec = { from: string; to: string } & Edges & Partial<Sizes> & Featured;

/** Named sets; or one node set, `'nodes'`, with one edge set, `'edges'`. */
export type GraphSpec =
  | {
      nodeSets: Readonly<Record<string, NodeSetSpec>>;
      edgeSets?: Readonly<Record<string, EdgeSetSpec>>;
      context?: Featured;
    }
  | (Sizes & Edges);

/** The nodes at one end of the edges, or the components. */
export type Tag = 'source' | 'target' | 'context';
export type SetNames = string | readonly string[];
/** A tensor, or one for each of an array of sets. */
export type Values = Input | readonly Input[];

export interface ValueOptions<V extends Values = Values, K extends boolean = false> extends ResultOptions<K> {
  /** The values, with a row per item. */
  value?: V;
  /** The name of a stored feature, in place of `value`. */
  feature?: string;
}

export interface SetOptions<
  S extends SetNames = SetNames,
  V extends Values = Values,
  K extends boolean = false,
> extends ValueOptions<V, K> {
  /** May be left out where the graph has one edge set, except with `'context'`. */
  edgeSet?: S;
  /** In place of `edgeSet`, with `'context'`. */
  nodeSet?: S;
}

export interface PoolOptions<V extends Values = Values, K extends boolean = false>
  extends SetOptions<SetNames, V, K>, ReducerOptions {
  /** For `sum` and `mean`, one per item. Weight 0 leaves an item out. */
  weights?: Values;
}

export interface PropagateOptions<V extends Values = Values, K extends boolean = false>
  extends ValueOptions<V, K>, ReducerOptions {
  /** May be left out where the graph has one edge set. */
  edgeSet?: SetNames;
  /** Factors for the values, `[edges]` or `[edges, heads]`. */
  weights?: Values;
  /** The end at which values arrive. Default `'target'`. */
  to?: 'source' | 'target';
}

export interface MetricOptions {
  /** For `minkowski`: the exponent, above 0 and up to Infinity. Default 2. */
  p?: number;
  /** For `seuclidean`: the variance of each column. */
  V?: Input;
  /** For `mahalanobis`: the inverse of the covariance matrix. */
  VI?: Input;
}

interface MetricChoice extends MetricOptions {
  /** Default `'euclidean'`, or that of a PointSet. */
  metric?: Metric;
}

export interface DistanceOptions<K extends boolean = false> extends MetricOptions, ResultOptions<K> {}

export interface KnnOptions<K extends boolean = false> extends MetricChoice, KeepOptions<K> {
  /** One flag per point; a falsy one leaves it out. */
  mask?: Input;
  /** An id per query, which meets only the points with that id in `pointBatch`. */
  queryBatch?: Input;
  /** An id per point. It goes with `queryBatch`. */
  pointBatch?: Input;
}

export interface RadiusOptions<K extends boolean = false> extends KnnOptions<K> {
  /** Keeps only this many of the nearest, for each query. */
  maxNeighbors?: number;
}

export interface KnnGraphOptions<K extends boolean = false> extends MetricChoice, KeepOptions<K> {
  /** An id per point; only equal ids meet. */
  batch?: Input;
  /** Counts each point among its own k neighbours. */
  loop?: boolean;
}

export interface PointSetOptions extends MetricChoice, ControlOptions {}

export interface LayoutOptions<D extends Dtype = Dtype> {
  shape?: ArrayLike<number | bigint>;
  dtype?: D;
}

export interface Settings {
  /** Default: the cores available. With 1, one thread computes at a time. */
  threads?: number;
  /** The most wasm memory to use, in bytes. A call that needs more is a RangeError. */
  maxMemory?: number;
  /** A `WebAssembly.Module` compiled from `segdist/segdist.wasm`, for hosts that refuse to compile bytes. */
  wasm?: object;
}

export {};
