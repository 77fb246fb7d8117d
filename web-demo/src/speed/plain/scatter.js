/** @param {import('../workloads.js').Inputs} inputs */
export function run({ images, labels }) {
  const x = images.data;
  const [n, d] = images.shape;
  const counts = new Int32Array(10);
  const sums = new Float64Array(10 * d);
  const squares = new Float64Array(10 * d);
  for (let i = 0; i < n; i++) {
    const at = labels[i] * d;
    counts[labels[i]]++;
    for (let c = 0; c < d; c++) {
      const value = x[i * d + c];
      sums[at + c] += value;
      squares[at + c] += value * value;
    }
  }
  return squares.map((square, i) => {
    const count = counts[Math.floor(i / d)];
    return square / count - (sums[i] / count) ** 2;
  });
}
