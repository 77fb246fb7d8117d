// Graphs, and moving values over them.
import type { Metric, MetricOptions } from './distance.js';
import type { ActivationOptions } from './layers.js';
import type { Op, ReducerOptions } from './reduce.js';
import type { Checked, DtypeOf, Measured, PerSet, Read, Real, Reduced, Result, Returned } from './results.js';
import type { ControlOptions, Handle, ResultOptions } from './runtime.js';
import type { Input } from './tensor.js';

/** The number of items in each component; `size: n` is short for `sizes: [n]`. */
type Sizes = { size: number; sizes?: undefined } | { sizes: Input; size?: undefined };

interface Featured {
  /** Tensors with a row per item, which `feature` can name later. */
  features?: Readonly<Record<string, Input>>;
}

/** Or the component of each node, in ascending order. */
type NodeSizes = (Sizes & { batch?: undefined }) | { batch: Input; size?: undefined; sizes?: undefined };

/** The nodes at which each edge starts and ends. Ids count across components. */
type Ends =
  | { source: Input; target: Input; edgeIndex?: undefined }
  | {
      /** `[2, edges]`: the sources, then the targets. */ edgeIndex: Input;
      source?: undefined;
      target?: undefined;
    };

type Edges = Ends & {
  /** Appends a loop, in node order, for each node that has none. */
  selfLoops?: boolean;
};

export type NodeSetSpec = NodeSizes & Featured;

/** Without `sizes`, an edge belongs to the component of its source node. */
export type EdgeSetSpec = { from: string; to: string } & Edges & Partial<Sizes> & Featured;

/** Named sets; or one node set, `'nodes'`, with one edge set, `'edges'`. */
export type GraphSpec =
  | {
      nodeSets: Readonly<Record<string, NodeSetSpec>>;
      edgeSets?: Readonly<Record<string, EdgeSetSpec>>;
      context?: Featured;
    }
  | (NodeSizes & Edges);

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
  /** For `sum`, `mean`, `var` and `std`, one per item. Weight 0 leaves an item out. */
  weights?: Values;
  /** A flag for each item. One whose flag is false is left out. */
  mask?: Values;
}

/** What the verbs that work along edges share. */
export interface EdgeOptions<
  S extends SetNames = SetNames,
  V extends Values = Values,
  K extends boolean = false,
> extends ValueOptions<V, K> {
  /** May be left out where the graph has one edge set. */
  edgeSet?: S;
  /** The end that receives. Default `'target'`. */
  to?: 'source' | 'target';
}

/** A message is weight × activation(value[sender] + receiverValue[receiver] + edgeValue[edge]). */
export interface MessageOptions<
  S extends SetNames = SetNames,
  V extends Values = Values,
  K extends boolean = false,
>
  extends EdgeOptions<S, V, K>, ActivationOptions {
  /** A row for each receiving node. */
  receiverValue?: Values;
  /** A row for each edge. */
  edgeValue?: Values;
  /** Plain factors, `[edges]` or `[edges, heads]`. */
  weights?: Values;
  /** Divides each weight by the roots of its two ends' total incoming weight, as PyG's `gcn_norm` does. */
  normalize?: 'symmetric';
}

export interface PropagateOptions<V extends Values = Values, K extends boolean = false>
  extends MessageOptions<SetNames, V, K>, ReducerOptions {
  /** Flags, `[edges]` or `[edges, heads]`. A message whose flag is false is left out. */
  mask?: Values;
}

export interface EdgeDistanceOptions<
  S extends SetNames = SetNames,
  V extends Values = Values,
  R extends Values = V,
  K extends boolean = false,
>
  extends EdgeOptions<S, V, K>, MetricOptions {
  /** The receivers' rows. By default the same feature, or `value`. */
  receiverValue?: R;
}

/** Node sets and edge sets, with their stored features. Each `sizes` has an entry per component. */
export interface Graph extends Handle {
  readonly components: number;
  readonly nodeSets: Readonly<Record<string, { sizes: number[] }>>;
  readonly edgeSets: Readonly<Record<string, { size: number; sizes: number[]; from: string; to: string }>>;
}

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

/** The dtype of arithmetic on values of dtype `D`, which stay complex if they are. */
type Arithmetic<D> = D extends `complex${string}` ? D : Real<D>;

/** The message along each edge. */
export function messages<
  V extends Values,
  S extends SetNames = string,
  K extends boolean = false,
  R extends Values = V,
  E extends Values = V,
>(
  g: Graph,
  options: MessageOptions<S, V, K> & { receiverValue?: R; edgeValue?: E },
): Returned<PerSet<S, Result<Arithmetic<DtypeOf<V | R | E>>, K>>>;

/** Reduces the messages that arrive at each node, and stores none of them. */
export function propagate<
  V extends Values,
  const O extends Op = 'sum',
  K extends boolean = false,
  R extends Values = V,
  E extends Values = V,
>(
  g: Graph,
  op: Checked<O> | undefined,
  options: PropagateOptions<V, K> & { receiverValue?: R; edgeValue?: E },
): Returned<Reduced<O, DtypeOf<V> | Arithmetic<DtypeOf<V | R | E>>, K>>;

/** The distance along each edge, from the sender's row to the receiver's: `[edges]`, or `[edges, heads]`. */
export function edgeDistances<
  V extends Values,
  R extends Values = V,
  S extends SetNames = string,
  K extends boolean = false,
>(
  g: Graph,
  metric: Metric | undefined,
  options: EdgeDistanceOptions<S, V, R, K>,
): Returned<PerSet<S, Result<Measured<V, R>, K>>>;

export {};
