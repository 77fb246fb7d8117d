// The declarations of `segdist`. The build makes those of `segdist/sync` by changing `Returned`.
import type {
  ControlOptions,
  DistanceOptions,
  GatherOptions,
  GraphSpec,
  GroupsOptions,
  KnnGraphOptions,
  KnnOptions,
  LayoutOptions,
  Metric,
  Op,
  PointSetOptions,
  PoolOptions,
  PropagateOptions,
  RadiusOptions,
  ReduceOptions,
  Reducer,
  ScatterOptions,
  ScatterSoftmaxOptions,
  SegmentOptions,
  SetNames,
  SetOptions,
  Settings,
  Tag,
  Values,
} from './options.js';
import type { Checked, DtypeOf, Measured, PerSet, Read, Real, Reduced, Result } from './results.js';
import type { Dtype, Graph, Groups, Info, Input, PointSet, Resident, Tensor } from './tensors.js';

export type * from './options.js';
export type * from './tensors.js';

type Returned<T> = Promise<T>;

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

/** Slice `index[i]` of `x` for every i. The shape of `index` replaces the axis. */
export function gather<X extends Input, K extends boolean = false>(
  x: X,
  index: Input | Groups,
  options?: GatherOptions<K>,
): Returned<Result<Read<DtypeOf<X>>, K>>;

/** Checks and sorts ids once, for many calls that take them as `index`. */
export function groups(index: Input, options?: GroupsOptions): Returned<Groups>;

/** Checks a graph's edges, and stores them and its features in wasm memory. */
export function graph(spec: GraphSpec, options?: ControlOptions): Returned<Graph>;

/** Batches graphs of one schema into one, with every component in order. */
export function mergeGraphs(graphs: readonly Graph[], options?: ControlOptions): Returned<Graph>;

/** Reduces edge values at their nodes, or edge or node values by component, as TF-GNN does. */
export function pool<V extends Values, const O extends Op = 'sum', K extends boolean = false>(
  g: Graph,
  to: Tag,
  op: Checked<O> | undefined,
  options: PoolOptions<V, K>,
): Returned<Reduced<O, DtypeOf<V>, K>>;

/** Copies node values to their edges, or component values to their edges or nodes. */
export function broadcast<V extends Input, S extends SetNames = string, K extends boolean = false>(
  g: Graph,
  from: Tag,
  options: SetOptions<S, V, K>,
): Returned<PerSet<S, Result<Read<DtypeOf<V>>, K>>>;

/** The softmax of edge or node values per node or component, jointly over the sets. */
export function graphSoftmax<V extends Values, S extends SetNames = string, K extends boolean = false>(
  g: Graph,
  per: Tag,
  options: SetOptions<S, V, K>,
): Returned<PerSet<S, Result<Real<DtypeOf<V>>, K>>>;

/** Sends node values along the edges, times optional weights, and reduces them where they arrive. */
export function propagate<V extends Values, const O extends Op = 'sum', K extends boolean = false>(
  g: Graph,
  op: Checked<O> | undefined,
  options: PropagateOptions<V, K>,
): Returned<Reduced<O, DtypeOf<V> | Real<Exclude<DtypeOf<V>, `complex${string}`>>, K>>;

/** The distance from each row of `x` to each row of `y`, `[m, n]`, as SciPy gives it. */
export function cdist<X extends Input, Y extends Input | PointSet, K extends boolean = false>(
  x: X,
  y: Y,
  metric?: Metric,
  options?: DistanceOptions<K>,
): Returned<Result<Measured<X, Y>, K>>;

/** The distances between the rows of `x`, as SciPy's condensed vector. The metric must be symmetric. */
export function pdist<X extends Input | PointSet, K extends boolean = false>(
  x: X,
  metric?: Metric,
  options?: DistanceOptions<K>,
): Returned<Result<Measured<X, X>, K>>;

/** The distance from row i of `x` to row i of `y`. A 1-D operand meets every row of the other. */
export function pairedDistances<X extends Input, Y extends Input | PointSet, K extends boolean = false>(
  x: X,
  y: Y,
  metric?: Metric,
  options?: DistanceOptions<K>,
): Returned<Result<Measured<X, Y>, K>>;

/** The exact k nearest points to each query, `[m, k]`, nearest first, padded with index −1. */
export function knn<X extends Input, Y extends Input | PointSet, K extends boolean = false>(
  queries: X,
  points: Y,
  k: number,
  options?: KnnOptions<K>,
): Returned<{ indices: Result<'int32', K>; distances: Result<Measured<X, Y>, K> }>;

/** The points within `r` of each query, nearest first. Those of query i start at `offsets[i]`. */
export function radius<X extends Input, Y extends Input | PointSet, K extends boolean = false>(
  queries: X,
  points: Y,
  r: number,
  options?: RadiusOptions<K>,
): Returned<{
  offsets: Result<'int32', K>;
  indices: Result<'int32', K>;
  distances: Result<Measured<X, Y>, K>;
}>;

/** An edge to each point from each of its k nearest others, by point, nearest first. */
export function knnGraph<X extends Input | PointSet, K extends boolean = false>(
  points: X,
  k: number,
  options?: KnnGraphOptions<K>,
): Returned<{ source: Result<'int32', K>; target: Result<'int32', K>; distances: Result<Measured<X, X>, K> }>;

/** Prepares points for many searches. `pointSet([])` takes its width and dtype from the first `add`. */
export function pointSet(points: Input, options?: PointSetOptions): Returned<PointSet>;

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

/** Numbers keys by first appearance, for `scatter`. `null`, `undefined` and NaN are one key, `null`. */
export function factorize<Key extends string | number | bigint | boolean | symbol | Date | null | undefined>(
  keys: Iterable<Key>,
): { index: Tensor<'int32'>; keys: (Key extends undefined ? null : number extends Key ? Key | null : Key)[] };

/** Changes the settings that are given, for both entry points. */
export function configure(settings: Settings): void;

/** The threads, SIMD level and memory in use. */
export function info(): Info;

export {};
