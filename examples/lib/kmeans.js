// Lloyd's k-means: `knn` assigns each point to a centre, and `scatter` moves the centres.
import { gather, knn, scatter, upload } from 'segdist';

/**
 * Starts from evenly spaced rows, and stops when no point changes cluster.
 * @param {import('segdist').Input} input one point a row
 * @param {number} k
 */
export async function kmeans(input, k, maxRounds = 30) {
  // Uploaded once, the points are not copied again in each round.
  const points = await upload(input);
  try {
    const [count, width] = points.shape;
    const seeds = Array.from({ length: k }, (_, i) => Math.floor(((i + 0.5) * count) / k));
    const centres = await gather(points, seeds);
    let clusters = (await knn(points, centres, 1)).indices;
    for (let rounds = 1; ; rounds++) {
      const { mean, count: members } = await scatter(points, clusters, ['mean', 'count'], { size: k });
      // A centre that has lost all its points stays where it is.
      for (let i = 0; i < k * width; i++) if (members.data[i]) centres.data[i] = mean.data[i];
      const before = clusters.data;
      clusters = (await knn(points, centres, 1)).indices;
      const settled = clusters.data.every((cluster, i) => cluster === before[i]);
      if (settled || rounds === maxRounds) return { centres, clusters, rounds };
    }
  } finally {
    points.dispose();
  }
}
