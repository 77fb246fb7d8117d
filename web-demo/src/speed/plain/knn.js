/**
 * @param {import('../workloads.js').Inputs} inputs
 * @param {import('../workloads.js').OnProgress} onProgress
 */
export function run({ queries, images }, onProgress) {
  const [x, y] = [queries.data, images.data];
  const [m, n, d] = [queries.shape[0], ...images.shape];
  const k = 10;
  const best = new Float32Array(m * k).fill(Infinity);
  for (let i = 0; i < m; i++) {
    const top = best.subarray(i * k, (i + 1) * k);
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let c = 0; c < d; c++) {
        const gap = x[i * d + c] - y[j * d + c];
        sum += gap * gap;
      }
      if (sum < top[k - 1]) top.fill(sum, k - 1).sort();
    }
    onProgress((i + 1) / m);
  }
  return best.map(Math.sqrt);
}
