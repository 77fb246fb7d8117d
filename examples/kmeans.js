// k-means on three groups of points in the plane. lib/kmeans.js has the loop, which digits.js shares.
import { kmeans } from './lib/kmeans.js';

// prettier-ignore
const points = [
  [0, 0], [1, 0], [0, 1], [1, 1], [2, 3],
  [8, 0], [9, 0], [10, 3],
  [4, 9], [6, 9],
];

export const { centres, clusters } = await kmeans(points, 3);

console.log('Centres:', centres.toArray());
console.log('Cluster of each point:', clusters.data.join(' '));
