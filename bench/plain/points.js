// Sampling and clustering points, as a user would write them.

/**
 * Gives the greatest squared distance from the earlier picks, at each pick. With `picks` it follows
 * those instead of its own, and gives their distances too.
 * @type {(x: any, width: number, count: number, picks?: ArrayLike<number>) => { best: Float64Array, taken: Float64Array }}
 */
export const farthestPoints = (x, width, count, picks) => {
  const least = new Float64Array(x.length / width).fill(Infinity);
  const [best, taken] = [new Float64Array(count), new Float64Array(count)];
  for (let n = 1, pick = 0; n < count; n++) {
    const from = pick * width;
    for (let i = 0, most = -1; i < least.length; i++) {
      let total = 0;
      for (let k = 0; k < width; k++) total += (x[i * width + k] - x[from + k]) ** 2;
      if (total < least[i]) least[i] = total;
      if (least[i] > most) most = least[(pick = i)];
    }
    best[n] = least[pick];
    if (picks) taken[n] = least[(pick = picks[n])];
  }
  return { best, taken };
};

/**
 * Lloyd's rounds, and a last assignment. Gives the inertia.
 * @type {(x: any, width: number, start: ArrayLike<number>, rounds: number) => number}
 */
export const kmeans = (x, width, start, rounds) => {
  const centres = Float64Array.from(start);
  for (let round = 0; ; round++) {
    const sums = new Float64Array(centres.length);
    const counts = new Int32Array(centres.length / width);
    let inertia = 0;
    for (let row = 0; row < x.length; row += width) {
      let best = 0;
      let least = Infinity;
      for (let c = 0; c < counts.length; c++) {
        let total = 0;
        for (let k = 0; k < width; k++) total += (x[row + k] - centres[c * width + k]) ** 2;
        if (total < least) [least, best] = [total, c];
      }
      inertia += least;
      counts[best]++;
      for (let k = 0; k < width; k++) sums[best * width + k] += x[row + k];
    }
    if (round === rounds) return inertia;
    sums.forEach((sum, i) => (centres[i] = sum / counts[Math.floor(i / width)] || centres[i]));
  }
};
