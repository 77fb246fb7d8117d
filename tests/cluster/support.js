// Made-up data, and Lloyd's algorithm in plain float64.
import { filled } from '../support/random.js';

const { fround, sqrt } = Math;

/** `[n, width]` points, from `value(row, column)`. */
export function matrix(n, width, value, Type = Float32Array) {
  return { data: filled(Type, n * width, (i) => value((i / width) | 0, i % width)), shape: [n, width] };
}

/** Makes points about `count` centres, which lie `spread` times as far apart as a centre's points. */
export function blobs(random, width, count, spread) {
  const centres = filled(Float64Array, count * width, () => spread * random.normal());
  return (n, Type) => {
    let first;
    const value = (_, column) => {
      if (column === 0) first = random.int(0, count - 1) * width;
      return centres[first + column] + random.uniform(-1.7, 1.7);
    };
    return matrix(n, width, value, Type);
  };
}

export function rowsOf({ data, shape: [n, width] }) {
  return filled(Array, n, (i) => Array.from(data.subarray(i * width, (i + 1) * width)));
}

export function squaredDistance(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] - b[i]) ** 2;
  return sum;
}

export function unit(row) {
  const length = sqrt(row.reduce((sum, x) => sum + x * x, 0));
  return row.map((x) => x / length);
}

/** Each row's nearest centroid, the first of equals, and its squared distance from it. */
export function assign(rows, centroids) {
  const labels = [];
  const squares = rows.map((row, i) => {
    let least = Infinity;
    centroids.forEach((centroid, j) => {
      const square = squaredDistance(row, centroid);
      if (square < least) [least, labels[i]] = [square, j];
    });
    return least;
  });
  return { labels, squares };
}

/** The centroids after so many rounds, each time rounded to the dtype of `x`. */
export function lloyd(x, init, rounds, spherical) {
  const round = (row) => (x.data instanceof Float32Array ? row.map(fround) : row);
  const shaped = (row) => (spherical ? round(unit(row)) : row);
  const rows = rowsOf(x).map(shaped);
  let centroids = rowsOf(init).map(shaped);
  for (let i = 0; i < rounds; i++) {
    const { labels, squares } = assign(rows, centroids);
    const farthest = [...rows.keys()].filter((at) => squares[at] > 0).sort((a, b) => squares[b] - squares[a]);
    const empty = [...centroids.keys()].filter((j) => !labels.includes(j));
    empty.slice(0, farthest.length).forEach((j, rank) => (labels[farthest[rank]] = j));
    centroids = centroids.map((centroid, j) => {
      const members = rows.filter((_, at) => labels[at] === j);
      const mean = centroid.map((_, c) => members.reduce((sum, row) => sum + row[c], 0) / members.length);
      return members.length ? shaped(round(mean)) : centroid;
    });
  }
  return { centroids, ...assign(rows, centroids) };
}
