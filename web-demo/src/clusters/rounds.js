import { cdist, kmeans, scatter } from 'segdist';

// One call would run to the end. This shows each round.
/**
 * @param {import('segdist').Resident} images
 * @param {number} k
 * @param {{ seed: number, signal: AbortSignal }} options
 */
export async function* rounds(images, k, { seed, signal }) {
  // Without centroids, it starts from k-means++.
  /** @type {import('segdist').Tensor | undefined} */
  let init;
  for (;;) {
    const { centroids, labels } = await kmeans(images, k, {
      init,
      seed,
      maxIterations: 1,
      signal,
    });
    init = centroids;

    // Both statistics share one pass.
    const stats = await scatter(
      images,
      labels,
      ['var', 'count'],
      { size: k },
    );

    const apart = await cdist(init, init, 'jensenshannon');
    yield { centroids, labels, stats, apart };
  }
}
