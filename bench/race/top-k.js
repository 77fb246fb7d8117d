/**
 * The positions of the k highest scores of each query, highest first. For most peers this beats their own top-k.
 * @param {Float32Array} scores one row a query
 * @param {{ queries: number, k: number }} problem
 */
export function topK(scores, { queries, k }) {
  const points = scores.length / queries;
  const indices = new Int32Array(queries * k);
  const best = new Float64Array(k);
  for (let i = 0; i < queries; i++) {
    best.fill(-Infinity);
    let threshold = -Infinity;
    for (let j = 0, first = i * k, row = i * points; j < points; j++) {
      const score = scores[row + j];
      if (score <= threshold) continue;
      let at = k - 1;
      for (; at > 0 && best[at - 1] < score; at--) {
        best[at] = best[at - 1];
        indices[first + at] = indices[first + at - 1];
      }
      best[at] = score;
      indices[first + at] = j;
      threshold = best[k - 1];
    }
  }
  return indices;
}
