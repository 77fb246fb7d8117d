// The ways to describe a graph.
import { broadcast, graph, mergeGraphs, pool, upload } from 'segdist/sync';
import { forSeeds } from '../support/property.js';

const range = (length) => Array.from({ length }, (_, i) => i);

/** The sources and the targets, read back. */
function endsOf(g) {
  const value = range(g.nodeSets.nodes.sizes.reduce((a, b) => a + b, 0));
  return ['source', 'target'].map((end) => broadcast(g, end, { value }).toArray());
}

describe('edgeIndex', () => {
  const ends = [
    [0, 1, 2],
    [1, 2, 2],
  ];
  const int64 = { data: BigInt64Array.from(ends.flat(), BigInt), dims: [2, 3] };

  test.each([
    ['nested arrays', () => ends],
    ['typed rows', () => ends.map((row) => Uint8Array.from(row))],
    ['an int64 tensor', () => int64],
    ['a Resident', () => upload(int64)],
  ])('may be %s', (_, edgeIndex) => {
    expect(endsOf(graph({ size: 3, edgeIndex: edgeIndex() }))).toEqual(ends);
  });

  test('may be empty', () => {
    expect(graph({ size: 3, edgeIndex: [[], []] }).edgeSets.edges.size).toBe(0);
  });
});

test('batch gives the sizes, with empty components at the end where another node set has more', () => {
  expect(graph({ batch: [0, 0, 2], source: [0], target: [1] }).nodeSets.nodes.sizes).toEqual([2, 0, 1]);
  expect(graph({ nodeSets: { a: { batch: [0] }, b: { batch: [1, 1] } } }).nodeSets).toEqual({
    a: { sizes: [1, 0] },
    b: { sizes: [0, 2] },
  });
  expect(graph({ nodeSets: { a: { batch: [] }, b: { sizes: [1, 0] } } }).nodeSets.a.sizes).toEqual([0, 0]);
});

test('selfLoops appends a loop for each node that has none, in its component', () =>
  forSeeds(30, (random) => {
    const sizes = range(random.int(1, 4)).map(() => random.int(0, random.pick([3, 40])));
    const batch = sizes.flatMap((size, component) => Array(size).fill(component));
    const source = range(2 * batch.length).map(() => random.int(0, batch.length - 1));
    const target = source.map((node) => batch.indexOf(batch[node]) + random.int(0, sizes[batch[node]] - 1));
    const loops = range(batch.length).filter((n) => !source.some((node, e) => node === n && target[e] === n));
    const g = graph({ sizes, source, target, selfLoops: true });
    const sources = [...source, ...loops];
    expect(endsOf(g)).toEqual([sources, [...target, ...loops]]);
    expect(g.edgeSets.edges.size).toBe(sources.length);
    expect(g.edgeSets.edges.sizes).toEqual(sizes.map((_, i) => sources.filter((n) => batch[n] === i).length));
  }));

test('selfLoops and components hold across the steps of a large graph', () => {
  const half = 150_000;
  const source = Int32Array.from({ length: half }, (_, i) => 2 * i);
  const g = graph({ sizes: [half, half], source, target: source, selfLoops: true });
  expect(g.edgeSets.edges.sizes).toEqual([half, half]);
  const degrees = pool(g, 'target', 'sum', { value: new Float32Array(2 * half).fill(1) });
  expect(degrees.data.every((degree) => degree === 1)).toBe(true);
});

test('stated sizes are those of the given edges, and features have rows for the loops too', () => {
  const edges = { from: 'n', to: 'n', source: [0, 2], target: [1, 2], sizes: [1, 1], selfLoops: true };
  const withFeature = (w) =>
    graph({ nodeSets: { n: { sizes: [2, 1] } }, edgeSets: { e: { ...edges, features: { w } } } });
  const twice = mergeGraphs([withFeature([1, 2, 4, 8]), withFeature([1, 1, 1, 1])]);
  expect(twice.edgeSets.e).toEqual({ size: 8, sizes: [3, 1, 3, 1], from: 'n', to: 'n' });
  expect(pool(twice, 'context', 'sum', { edgeSet: 'e', feature: 'w' }).toArray()).toEqual([13, 2, 3, 1]);
  expect(() => withFeature([1, 2])).toThrow(/features\.w .* 4 rows, those of the self loops last/);
});

const NO_EDGES = { source: [], target: [] };
const withEdges = (edges) => ({ nodeSets: { a: { sizes: [1, 1] }, b: { batch: [0] } }, edgeSets: { edges } });

// prettier-ignore
test.each([
  [{ size: 2, edgeIndex: [[0], [1]], source: [0] }, TypeError, /edgeIndex, which takes the place of source/],
  [{ size: 2, edgeIndex: [[0, 1], [1, 0], [1, 1]] }, RangeError, /shape \[3,2\].*\[2, edges\].*list of pairs/],
  [{ size: 2, edgeIndex: [[0, 1], [1, 2]] }, RangeError, /edgeIndex\[1\]\[1\] is 2.*2 nodes/],
  [{ size: 2, batch: [0, 0], ...NO_EDGES }, TypeError, /batch, which takes the place of size/],
  [{ batch: [1, 0], ...NO_EDGES }, RangeError, /batch\[1\] is 0, less than the one before it/],
  [{ batch: [2 ** 30], ...NO_EDGES }, RangeError, /batch\[0\].*0…16777215/],
  [{ nodeSets: { a: { size: 1 }, b: { batch: [1] } } }, RangeError, /nodeSets\.b .* 2 components, but the graph has 1/],
  [{ size: 1, ...NO_EDGES, selfLoops: 1 }, TypeError, /selfLoops is 1/],
  [withEdges({ from: 'a', to: 'b', ...NO_EDGES, selfLoops: true }), TypeError, /selfLoops needs .* from a to b/],
  [withEdges({ from: 'a', to: 'a', source: [0], target: [0], sizes: [0, 1] }), RangeError, /edge 0 .* component 0, but sizes puts it in component 1/],
])('refuses %j', (spec, kind, message) => {
  expect(() => graph(spec)).toThrow(kind);
  expect(() => graph(spec)).toThrow(message);
});
