import { radius } from 'segdist';
import { Clusters } from './clusters.js';

const MIN_POINTS = 10;
// Batches bound the memory that neighbours take.
const BATCH = 2048;

/**
 * @param {import('segdist').PointSet} cities
 * @param {Float64Array} lngLat
 * @param {number} km
 * @param {{ signal?: AbortSignal, onProgress?: (fraction: number) => void }} control
 */
export async function dbscan(cities, lngLat, km, control) {
  const { signal, onProgress } = control;
  const clusters = new Clusters(cities.size);
  for (let city = 0; city < cities.size;) {
    const data = lngLat.slice(2 * city, 2 * (city + BATCH));
    const batch = { data, shape: [data.length / 2, 2] };
    const found = await radius(batch, cities, km, { signal });
    const { offsets, indices } = found;

    for (let i = 0; i < batch.shape[0]; i++) {
      const [from, to] = offsets.data.subarray(i, i + 2);
      const near = indices.data.subarray(from, to);
      clusters.add(city++, near, near.length >= MIN_POINTS);
    }
    onProgress?.(city / cities.size);
  }
  return clusters.labels();
}
