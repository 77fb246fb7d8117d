import { knn, pointSet } from 'segdist';

/** @import { Metric, PointSet } from 'segdist' */

// No init call, and no files to serve.
/**
 * @param {import('../data.js').Matrix} images
 * @param {Metric} metric
 */
export function prepare(images, metric) {
  return pointSet(images, { metric });
}

// The true nearest, not an approximation.
// The 33rd shows whether the first 32 end in a tie.
/**
 * @param {PointSet} digits
 * @param {Float32Array} drawing
 */
export async function search(digits, drawing) {
  const start = performance.now();
  const nearest = await knn(drawing, digits, 33);
  return { ...nearest, ms: performance.now() - start };
}
