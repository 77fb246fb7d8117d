// The loops around a metric: all pairs, paired rows, and search.
import { specialise } from './specialise.js';

/** @import { Metric, Pair } from './metrics.js' */

/**
 * @typedef {object} Problem rows of `x` against rows of `y`, both as `pair` reads them
 * @property {any} x
 * @property {any} y
 * @property {number} m
 * @property {number} n
 * @property {number} width
 * @property {number} stride from one row to the next
 * @property {Pair} pair
 * @property {object} options
 * @typedef {{ offsets?: ArrayLike<number>, indices: ArrayLike<number>, distances: ArrayLike<number> }} Neighbours
 */

/**
 * @param {Metric} metric
 * @param {number} width
 * @param {object} metricOptions
 * @returns {(x: any, y: any) => Problem}
 */
export function problemMaker(metric, width, metricOptions) {
  const pair = specialise(metric.pair);
  const options = { ...metricOptions, ...metric.constants };
  const stride = width * (metric.spread ?? 1);
  const prepare = metric.prepare && specialise(metric.prepare);
  const prepareEach = specialise(prepareRows);
  const prepared = (/** @type {any} */ rows) =>
    prepare ? prepareEach(rows, width, stride, prepare, options) : rows;
  return (queries, points) => {
    const y = prepared(points);
    const x = queries === points ? y : prepared(queries);
    return { x, y, m: x.length / stride, n: y.length / stride, width, stride, pair, options };
  };
}

/** @type {(x: any, width: number, stride: number, prepare: Function, options: object) => Float64Array} */
const prepareRows = (x, width, stride, prepare, options) => {
  const rows = x.length / width;
  const out = new Float64Array(rows * stride);
  for (let i = 0; i < rows; i++) prepare(x, i * width, out, i * stride, width, options);
  return out;
};

/** @type {(problem: Problem, Result: any) => any} */
export const allPairs = ({ x, y, m, n, width, stride, pair, options }, Result) => {
  const out = new Result(m * n);
  for (let i = 0, at = 0; i < m; i++) {
    for (let j = 0; j < n; j++) out[at++] = pair(x, i * stride, y, j * stride, width, options);
  }
  return out;
};

/** @type {typeof allPairs} */
export const upperPairs = ({ y, n, width, stride, pair, options }, Result) => {
  const out = new Result((n * (n - 1)) / 2);
  for (let i = 0, at = 0; i < n; i++) {
    for (let j = i + 1; j < n; j++) out[at++] = pair(y, i * stride, y, j * stride, width, options);
  }
  return out;
};

/** @type {typeof allPairs} */
export const rowByRow = ({ x, y, n, width, stride, pair, options }, Result) => {
  const out = new Result(n);
  for (let i = 0; i < n; i++) out[i] = pair(x, i * stride, y, i * stride, width, options);
  return out;
};

/**
 * Keeps each query's k best in order, by insertion. `sign` is -1 where larger is nearer.
 * @type {(problem: Problem, search: { k: number, sign: number, mask?: Uint8Array, skipSelf: boolean }) => Neighbours}
 */
export const nearest = ({ x, y, m, n, width, stride, pair, options }, { k, sign, mask, skipSelf }) => {
  const indices = new Int32Array(m * k).fill(-1);
  const distances = new Float64Array(m * k).fill(sign * Infinity);
  for (let i = 0; i < m; i++) {
    const first = i * k;
    const last = first + k - 1;
    for (let j = 0; j < n; j++) {
      if ((mask && !mask[j]) || (skipSelf && i === j)) continue;
      const distance = pair(x, i * stride, y, j * stride, width, options);
      if (sign * distance >= sign * distances[last]) continue;
      let at = last;
      for (; at > first && sign * distances[at - 1] > sign * distance; at--) {
        distances[at] = distances[at - 1];
        indices[at] = indices[at - 1];
      }
      distances[at] = distance;
      indices[at] = j;
    }
  }
  return { indices, distances };
};

/** @type {(problem: Problem, search: { r: number, sign: number }) => Neighbours} */
export const within = ({ x, y, m, n, width, stride, pair, options }, { r, sign }) => {
  const offsets = new Int32Array(m + 1);
  const indices = [];
  const distances = [];
  for (let i = 0; i < m; i++) {
    const found = [];
    for (let j = 0; j < n; j++) {
      const distance = pair(x, i * stride, y, j * stride, width, options);
      if (sign * distance <= sign * r) found.push({ j, distance });
    }
    for (const { j, distance } of found.sort((a, b) => sign * (a.distance - b.distance))) {
      indices.push(j);
      distances.push(distance);
    }
    offsets[i + 1] = indices.length;
  }
  return { offsets, indices, distances };
};
