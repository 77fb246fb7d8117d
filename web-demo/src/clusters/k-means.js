import { cdist, gather, knn, scatter } from 'segdist';

/**
 * @param {import('segdist').Resident} images
 * @param {number[]} seeds the rows that the centres start at
 */
export async function* kMeans(images, seeds) {
  let centres = await gather(images, seeds);
  for (;;) {
    // Each image joins its nearest centre.
    const { indices } = await knn(images, centres, 1);

    // All three statistics share one pass.
    const stats = await scatter(
      images,
      indices,
      ['mean', 'var', 'count'],
      // Divergences need ink, even in an empty cluster.
      { size: seeds.length, empty: { mean: 1 } },
    );
    centres = stats.mean;

    const apart = await cdist(centres, centres, 'jensenshannon');
    yield { members: indices.data, stats, apart };
  }
}
