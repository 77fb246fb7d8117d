// radiusGraph against a sort of every distance, bit for bit.
import * as promised from 'segdist';
import { pointSet, radiusGraph } from 'segdist/sync';
import { METRICS_AND_DTYPES } from '../support/metrics.js';
import { checkRadiusGraph, checkSameResults, createBatch, radiusHolding } from '../support/neighbours.js';
import { forProblems } from '../support/properties.js';

test.each(METRICS_AND_DTYPES)('it joins the points within r, under %s in %s', (metric, dtype) => {
  forProblems({ metric, dtype, m: [1, 1], n: [1, 50], width: [1, 6], runs: 3 }, (problem) => {
    const { random, y } = problem;
    const r = radiusHolding({ ...problem, x: y }, random.pick([0, 0.2, 0.6]));
    checkRadiusGraph(problem, {
      r: metric === 'haversine' ? Math.min(r, Math.PI) : r,
      loop: random.chance(0.5),
      maxNeighbors: random.pick([undefined, 1, 4]),
      batch: random.chance(0.5) ? createBatch(random, y.shape[0], 2) : undefined,
    });
  });
});

test('a set names its points by index, and the async entry agrees', async () => {
  const set = pointSet([[0], [1], [2], [3]]);
  set.remove(1);
  const found = radiusGraph(set, 2);
  expect(found.source.toArray()).toEqual([2, 3, 0, 2]);
  expect(found.target.toArray()).toEqual([0, 2, 2, 3]);
  checkSameResults(await promised.radiusGraph(set, 2), found);
  set.dispose();
});

test('no points have no edges, and a radius must be a number', () => {
  expect(radiusGraph({ data: new Float32Array(0), shape: [0, 3] }, 1).source.shape).toEqual([0]);
  expect(() => radiusGraph([[0], [1]], [1, 1])).toThrow(TypeError);
  expect(() => radiusGraph([[0], [1]], NaN)).toThrow(/r is NaN/);
});
