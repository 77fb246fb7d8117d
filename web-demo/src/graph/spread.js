import { graph, graphSoftmax, knn, propagate } from 'segdist';

/**
 * @param {import('../data.js').Network} network
 * @param {Float32Array | Float64Array} value one per airport
 * @param {'sum' | 'mean' | 'max'} reducer
 */
export async function* spread(network, value, reducer) {
  const { source, target, flights } = network;
  const g = await graph({ size: value.length, source, target });

  // Each route's share of its origin's flights.
  const weights = await graphSoftmax(g, 'source', {
    value: flights.map(Math.log),
  });
  for (;;) {
    const next = await propagate(g, reducer, {
      value,
      weights,
    });
    // Before, after, and the shares, for the map.
    yield [value, next.data, weights.data];
    value = next.data;
  }
}

/**
 * @param {number[]} place
 * @param {number[][]} airports
 * @param {boolean[]} mask
 */
export function nearest(place, airports, mask) {
  return knn(place, airports, 5, {
    metric: 'haversine',
    degrees: 'lng,lat',
    unit: 'km',
    mask,
  });
}
