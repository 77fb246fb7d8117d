// This must compile, and each line under @ts-expect-error must not.
import * as segdist from 'segdist';
import type { Graph, Resident, Tensor } from 'segdist';
import * as sync from 'segdist/sync';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** `is<T>()(value)` compiles only if the value has just that type. */
declare function is<T>(): <U>(value: U, ...mismatch: Same<T, U> extends true ? [] : [never]) => void;

type Floats = Tensor<'float32'>;
type Doubles = Tensor<'float64'>;
type Ints = Tensor<'int32'>;
const x = { data: new Float32Array(6), shape: [3, 2] };
const ids = [0, 1, 0];
declare const g: Graph;
declare const either: boolean;

// The entry points differ by a promise.
is<Promise<Floats>>()(segdist.scatter(x, ids));
is<Floats>()(sync.scatter(x, ids));
is<number>()(segdist.info().memory.used);
// @ts-expect-error
is<Doubles>()(sync.scatter(x, ids));

// Results follow the reducers.
is<Floats>()(sync.segment(x, [0, 3], 'mean|max|std'));
is<{ mean: Floats; count: Ints }>()(sync.scatter(x, ids, ['mean', 'count']));
is<{ min: Tensor<'uint8'>; var: Doubles }>()(sync.reduce(new Uint8Array(1), ['min', 'var']));
// @ts-expect-error
sync.scatter(x, ids, ['mean', 'count']).std;
// @ts-expect-error
sync.scatter(x, ids, 'average');
// @ts-expect-error
sync.scatter(x, ids, ['mean', 'average']);
// @ts-expect-error
sync.scatter(x, ids, 'mean|max|sdt');
// @ts-expect-error
sync.scatter(x, ids, 'mean|count');
// @ts-expect-error
sync.reduce(x, 'mean|max');
declare const op: segdist.Reducer;
is<number>()(sync.scatter(x, ids, op).data[0]);

// They follow the dtypes.
is<Doubles>()(
  sync.mean([
    [1, null],
    [true, 2n],
  ]),
);
is<Floats>()(sync.mean([new Float32Array(2)]));
is<Doubles>()(sync.gather(new BigInt64Array(2), ids));
is<Floats>()(sync.variance({ ...x, dtype: 'complex64' }));
is<Tensor<'complex64'>>()(sync.sum({ ...x, dtype: 'complex64' }));
is<Floats>()(
  sync.scatterSoftmax({ data: new Uint16Array(3), dims: [3], type: 'float16' }, ids, { ignoreIndex: -1 }),
);
is<Floats>()(sync.cdist([1, 2], x));
is<Doubles>()(sync.pairedDistances(x, new Float64Array(2)));
is<Doubles>()(sync.tensor([1, 2]));
is<Floats>()(sync.tensor([1, 2], { dtype: 'float32', shape: [2, 1] }));
is<Tensor<'int64'>>()(sync.fromBytes(new ArrayBuffer(8), { dtype: 'int64' }));
is<{ index: Ints; keys: (string | null)[] }>()(sync.factorize([String(1), undefined]));
is<{ index: Ints; keys: { a: string[]; b: bigint[] } }>()(
  sync.factorize({ a: [String(1)], b: new BigInt64Array(1) }, { sort: true }),
);
is<Floats>()(sync.std(x).reshape([-1]));
export const anyResult: Tensor = sync.pdist(x);
export const ownArray: Float32Array = sync.std(x).data;
// @ts-expect-error
export const unconverted: Floats = sync.tensor([1, 2]);
// @ts-expect-error
sync.fromBytes(new ArrayBuffer(8), {});
// @ts-expect-error
sync.sum(['1']);

// keep gives Residents.
is<Resident<'float32'>>()(sync.sum(x, { keep: true }));
is<Floats>()(sync.sum(x, { keep: false }));
is<Floats | Resident<'float32'>>()(sync.sum(x, { keep: either }));
is<{ count: Resident<'int32'> }>()(sync.scatter(x, ids, ['count'], { keep: true }));
is<{ indices: Resident<'int32'>; distances: Resident<'float32'> }>()(sync.knn(x, x, 1, { keep: true }));
is<Ints>()(sync.radius(x, x, [1, 2, 3], { maxNeighbors: 2, only: new Set([1]) }).offsets);
const stored = sync.loadPointSet(sync.pointSet(x, { ids: ['a', 'b', 3], storage: 'int8' }).save());
is<(string | number | null)[] | undefined>()(sync.knn(stored, stored, 1, { only: stored.ids() }).ids);
is<Ints>()(sync.knnGraph(x, 1, { loop: true, metric: 'minkowski', p: 3 }).source);
// @ts-expect-error
sync.sum(x, { keep: true }).data;

// Options and metrics are spelt right, and belong to the verb.
// @ts-expect-error
sync.variance(x, { axis: 0, keepdims: true });
// @ts-expect-error
segdist.scatter(x, ids, 'sum', { keep: true, sise: 2 });
// @ts-expect-error
sync.segment(x, [0, 3], 'sum', { size: 2 });
// @ts-expect-error
sync.scatter(x, ids, 'max', { empty: { maximum: 0 } });
// @ts-expect-error
sync.cdist(x, x, 'euclidian');
// @ts-expect-error
sync.knn(x, x, 1, { metric: 'cos' });
// @ts-expect-error
sync.knn(x, x, 1, { out: new Int32Array(3) });
// @ts-expect-error
sync.configure({ thread: 2 });

// An array of sets gives an array.
sync.graph({ size: 3, source: ids, target: ids });
sync.graph({
  nodeSets: { paper: { sizes: [2, 1], features: { x } } },
  edgeSets: { cites: { from: 'paper', to: 'paper', source: [0], target: [1] } },
});
is<Floats>()(sync.broadcast(g, 'source', { value: x }));
is<Floats[]>()(sync.broadcast(g, 'context', { nodeSet: ['a', 'b'], value: x }));
is<Floats>()(sync.graphSoftmax(g, 'target', { edgeSet: 'a', value: x }));
is<Floats>()(sync.propagate(g, 'mean', { value: x, weights: [1, 2] }));
is<Tensor<'float32' | 'float64'>>()(sync.pool(g, 'target', 'std', { feature: 'h' }));
export const overSets: Tensor = sync.pool(g, 'target', 'sum|max', { edgeSet: ['a', 'b'], value: [x, x] });
// @ts-expect-error
sync.graph({ source: ids, target: ids });
// @ts-expect-error
sync.pool(g, 'targets', 'sum', { value: x });
// @ts-expect-error
sync.propagate(g, 'sum', { value: x, to: 'context' });

// Graph layers.
sync.graph({ batch: ids, edgeIndex: [ids, ids], selfLoops: true });
is<number>()(g.edgeSets.edges.size);
is<Floats>()(sync.linear(x, x, { bias: [1, 2, 3], activation: 'gelu' }));
is<Resident<'float32'>>()(sync.add(x, 1, { scale: 2, activation: 'leaky_relu', slope: 0.2, keep: true }));
is<Doubles>()(sync.add(x, new Float64Array(2)));
is<Floats>()(sync.messages(g, { value: x, receiverValue: x, edgeValue: x, normalize: 'symmetric' }));
is<Floats>()(sync.propagate(g, 'max', { value: x, edgeValue: x, activation: 'relu', mask: [true] }));
is<Floats>()(sync.edgeDistances(g, 'minkowski', { value: x, p: 3 }));
export const alongSets: Tensor[] = sync.messages(g, { edgeSet: ['a', 'b'], value: [x, x], receiverValue: x });
// @ts-expect-error
sync.graph({ size: 3, batch: ids, edgeIndex: [ids, ids] });
// @ts-expect-error
sync.linear(x, x, { activation: 'swish' });

// Handles are disposable, and pass between the entry points.
export async function handles() {
  using resident = await segdist.upload(x);
  using groups = await segdist.groups(ids);
  using points = await segdist.pointSet(resident, { metric: 'cosine' });
  using merged = sync.mergeGraphs([g, g]);
  is<Floats>()(sync.scatter(resident, groups));
  is<Floats>()(resident.download());
  is<Ints>()(sync.knn([1, 2], points, 1).indices);
  is<number>()(points.add([1, 2]) + points.stats.scored + groups.length + merged.nodeSets.paper.sizes[0]);
  // @ts-expect-error
  sync.sum(points);
  // @ts-expect-error
  sync.sum(segdist.upload(x));
}

// topK, and accumulators.
is<{ values: Floats; indices: Ints }>()(sync.topK(x, 2, { index: ids }));
export async function accumulators() {
  using totals = await segdist.accumulator(['count', 'std'], { correction: 1 });
  await segdist.accumulate(totals, x, { keys: { ids }, weights: ids });
  totals.merge(totals.save());
  is<Doubles>()(totals.result().values.count);
  is<number[]>()(totals.result<{ ids: number[] }>().keys.ids);
  is<Tensor<'float32' | 'float64'>>()(sync.accumulator('mean|max').result().values);
  is<Tensor<'float32' | 'float64'>>()(sync.accumulator().result().values);
  // @ts-expect-error
  sync.accumulator(['sum', 'median']);
}
