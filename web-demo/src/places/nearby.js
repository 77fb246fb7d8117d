import { knn, pointSet, radius } from 'segdist';

// The set builds a k-d tree at its first search.
/** @param {Float64Array} data */
export function prepare(data) {
  const shape = [data.length / 2, 2];
  return pointSet(
    { data, shape },
    { metric: 'haversine', degrees: 'lng,lat', unit: 'km' },
  );
}

/**
 * @param {import('segdist').PointSet} cities
 * @param {number[]} place
 * @param {number} km
 */
export async function nearby(cities, place, km) {
  const nearest = await knn(place, cities, 5);
  const within = await radius(place, cities, km);
  return { nearest, within };
}
