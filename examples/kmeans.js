// k-means on three groups of points in the plane.
import { kmeans } from 'segdist';

// prettier-ignore
const points = [
  [0, 0], [1, 0], [0, 1], [1, 1], [2, 3],
  [8, 0], [9, 0], [10, 3],
  [4, 9], [6, 9],
];

export const { centroids, labels, inertia, iterations } = await kmeans(points, 3);

console.log('Centroids:', centroids.toArray());
console.log('Cluster of each point:', labels.data.join(' '));
console.log(`Inertia ${inertia.toFixed(1)}, after ${iterations} rounds`);
