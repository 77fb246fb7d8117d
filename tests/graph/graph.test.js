import { broadcast, graph, info, mergeGraphs, pool, propagate } from 'segdist/sync';
import * as cases from '../support/graph-cases.js';
import { checkCases, SCALES } from '../support/property.js';

describe.each(Object.keys(cases))('%s', (verb) => {
  test.each(SCALES)('agrees with the reference on %s', (_, budget, runs) =>
    checkCases(cases[verb], budget, runs),
  );
});

const path = () => graph({ size: 3, source: [0, 1], target: [1, 2] });

test('without sizes, an edge belongs to the component of its source, in any order', () => {
  const g = graph({ sizes: [2, 0, 2], source: [2, 0, 3], target: [3, 1, 2] });
  expect([g.components, g.nodeSets.nodes.sizes, g.edgeSets.edges.sizes]).toEqual([3, [2, 0, 2], [1, 0, 2]]);
  expect(pool(g, 'context', 'sum', { edgeSet: 'edges', value: [1, 10, 100] }).toArray()).toEqual([
    10, 0, 101,
  ]);
  expect(broadcast(g, 'context', { edgeSet: 'edges', value: [7, 8, 9] }).toArray()).toEqual([9, 7, 9]);
});

test('mergeGraphs keeps every component and edge in order, and outlives its parts', () => {
  const parts = [path(), graph({ sizes: [1, 2], source: [2, 0], target: [1, 0] })];
  const merged = mergeGraphs([...parts, parts[0]]);
  for (const part of parts) part.dispose();
  expect([merged.components, merged.nodeSets.nodes.sizes]).toEqual([4, [3, 1, 2, 3]]);
  expect(merged.edgeSets.edges.sizes).toEqual([2, 1, 1, 2]);
  expect(broadcast(merged, 'source', { value: [0, 1, 2, 3, 4, 5, 6, 7, 8] }).toArray()).toEqual([
    0, 1, 5, 3, 6, 7,
  ]);
  expect(pool(merged, 'context', 'sum', { edgeSet: 'edges', value: [1, 2, 4, 8, 16, 32] }).toArray()).toEqual(
    [3, 8, 4, 48],
  );
});

test('a graph is not changed through the arrays that it was given or gives out', () => {
  const [sizes, source, h] = [[2], Int32Array.of(0), Float32Array.of(1, 2)];
  const g = graph({
    nodeSets: { n: { sizes, features: { h } } },
    edgeSets: { e: { from: 'n', to: 'n', source, target: [1] } },
  });
  for (const array of [sizes, source, h]) array.fill(9);
  Reflect.set(g.nodeSets.n.sizes, 0, 1);
  expect(propagate(g, 'sum', { feature: 'h' }).toArray()).toEqual([0, 1]);
  expect(pool(g, 'context', 'sum', { nodeSet: 'n', feature: 'h' }).toArray()).toEqual([3]);
});

test('an integer extreme of nothing is the end of the dtype, but infinite in a | list', () => {
  const value = { data: Int8Array.of(5, 6), shape: [2, 1] };
  expect(pool(path(), 'target', 'max', { value }).toArray()).toEqual([[-128], [5], [6]]);
  expect(pool(path(), 'target', 'max|min', { value }).toArray()[0]).toEqual([-Infinity, Infinity]);
});

test('in propagate weights only multiply: 0 · NaN is NaN, and a mean divides by the number of edges', () => {
  expect(propagate(path(), 'mean', { value: [NaN, 4, 0], weights: [0, 0.3] }).toArray()).toEqual([
    0,
    NaN,
    1.2,
  ]);
});

test('each set keeps the precision of its own weights', () => {
  const g = graph({ nodeSets: { a: { size: 1 }, b: { size: 1 } } });
  const weights = [Float32Array.of(1), Float64Array.of(0.1)];
  expect(pool(g, 'context', 'sum', { nodeSet: ['a', 'b'], value: [[0], [1]], weights }).toArray()).toEqual([
    0.1,
  ]);
});

test('a graph keeps one order of its edges, whichever call needed it first', () => {
  const usedAfter = (ops) => {
    const ends = new Int32Array(10000);
    const g = graph({ size: 1, source: ends, target: ends });
    for (const op of ops) propagate(g, op, { value: [1] });
    const { used } = info().memory;
    g.dispose();
    return used - info().memory.used;
  };
  expect(usedAfter(['sum', 'argmax', 'sum'])).toBe(usedAfter(['argmax']));
});
