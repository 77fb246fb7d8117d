/**
 * @param {import('../workloads.js').Inputs} inputs
 * @param {import('../workloads.js').OnProgress} onProgress
 */
export function run({ queries, images }, onProgress) {
  const [x, y] = [queries.data, images.data];
  const [m, n, d] = [queries.shape[0], ...images.shape];
  const matrix = new Float32Array(m * n);
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let c = 0; c < d; c++) {
        sum += Math.abs(x[i * d + c] - y[j * d + c]);
      }
      matrix[i * n + j] = sum;
    }
    onProgress((i + 1) / m);
  }
  return matrix;
}
