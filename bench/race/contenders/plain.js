// Typed-array loops as an expert would tune them: unrolled, with sums kept in registers.
import { toCsr } from '../../plain/csr.js';
import { specialise } from '../../plain/specialise.js';

/** @import { Problem, Recipe } from '../problem.js' */

/** @type {(out: Float32Array, to: number, x: Float32Array, from: number, width: number) => void} */
const addRow = (out, to, x, from, width) => {
  let k = 0;
  for (; k + 4 <= width; k += 4, to += 4, from += 4) {
    out[to] += x[from];
    out[to + 1] += x[from + 1];
    out[to + 2] += x[from + 2];
    out[to + 3] += x[from + 3];
  }
  for (; k < width; k++) out[to++] += x[from++];
};

/** @param {Problem} problem */
function scatterSum({ x, ids, width, size }) {
  const out = new Float32Array(size * width);
  if (width === 1) for (let i = 0; i < ids.length; i++) out[ids[i]] += x[i];
  else for (let i = 0; i < ids.length; i++) addRow(out, ids[i] * width, x, i * width, width);
  return out;
}

/** @param {Problem} problem */
function scatterMean({ x, ids, source, width, size }) {
  const out = new Float32Array(size * width);
  const counts = new Int32Array(size);
  for (let i = 0; i < ids.length; i++) {
    const id = ids[i];
    counts[id]++;
    if (width === 1) out[id] += x[i];
    else addRow(out, id * width, x, (source ? source[i] : i) * width, width);
  }
  for (let s = 0; s < size; s++) {
    const scale = 1 / (counts[s] || 1);
    for (let at = s * width, end = at + width; at < end; at++) out[at] *= scale;
  }
  return out;
}

/**
 * Width 1, with each sum beside its count.
 * @param {Problem} problem
 */
function interleavedMean({ x, ids, size }) {
  const totals = new Float64Array(2 * size);
  for (let i = 0; i < ids.length; i++) {
    const at = ids[i] << 1;
    totals[at] += x[i];
    totals[at + 1]++;
  }
  return Float32Array.from({ length: size }, (_, s) => totals[2 * s] / (totals[2 * s + 1] || 1));
}

/** @param {Problem} problem */
function scatterMax({ x, ids, width, size }) {
  const out = new Float32Array(size * width).fill(-Infinity);
  for (let i = 0, from = 0; i < ids.length; i++) {
    for (let to = ids[i] * width, end = to + width; to < end; to++, from++)
      if (x[from] > out[to]) out[to] = x[from];
  }
  return out;
}

/**
 * Compares integers that are ordered as the floats are, which needs no branch.
 * @param {Problem} problem
 */
function branchlessMax({ x, ids, width, size }) {
  const negativeInfinity = 0x807fffff | 0;
  const bits = new Int32Array(x.buffer, x.byteOffset, x.length);
  const out = new Int32Array(size * width).fill(negativeInfinity);
  for (let i = 0, from = 0; i < ids.length; i++) {
    for (let to = ids[i] * width, end = to + width; to < end; to++, from++) {
      const key = bits[from] ^ ((bits[from] >> 31) >>> 1);
      const best = out[to];
      out[to] = best ^ ((best ^ key) & ((0 - +(key > best)) | 0));
    }
  }
  for (let at = 0; at < out.length; at++) out[at] ^= (out[at] >> 31) >>> 1;
  return new Float32Array(out.buffer);
}

/**
 * Sums eight columns at a time; the width must be a multiple of 8.
 * @param {Problem} problem
 * @param {{ offsets: Int32Array, rows?: Int32Array }} csr
 * @param {boolean} mean
 */
function sumInRegisters({ x, width, size }, { offsets, rows }, mean) {
  const out = new Float32Array(size * width);
  for (let s = 0; s < size; s++) {
    const first = offsets[s];
    const last = offsets[s + 1];
    const scale = mean ? 1 / (last - first || 1) : 1;
    for (let k = 0; k < width; k += 8) {
      // prettier-ignore
      let s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0;
      for (let i = first; i < last; i++) {
        const from = (rows ? rows[i] : i) * width + k;
        s0 += x[from];
        s1 += x[from + 1];
        s2 += x[from + 2];
        s3 += x[from + 3];
        s4 += x[from + 4];
        s5 += x[from + 5];
        s6 += x[from + 6];
        s7 += x[from + 7];
      }
      const to = s * width + k;
      out[to] = s0 * scale;
      out[to + 1] = s1 * scale;
      out[to + 2] = s2 * scale;
      out[to + 3] = s3 * scale;
      out[to + 4] = s4 * scale;
      out[to + 5] = s5 * scale;
      out[to + 6] = s6 * scale;
      out[to + 7] = s7 * scale;
    }
  }
  return out;
}

/**
 * The means along an axis of `term`; both sides of the matrix must be multiples of 4.
 * @param {Problem} problem
 * @param {(value: number, centre: number) => number} term
 * @param {Float64Array} centres one per result
 */
function axisMeans({ x, rows, width, axis }, term, centres) {
  const out = new Float64Array(centres.length);
  for (let i = 0; axis === 1 && i < rows; i++) {
    const centre = centres[i];
    // prettier-ignore
    let s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    for (let at = i * width, end = at + width; at < end; at += 4) {
      s0 += term(x[at], centre);
      s1 += term(x[at + 1], centre);
      s2 += term(x[at + 2], centre);
      s3 += term(x[at + 3], centre);
    }
    out[i] = s0 + s1 + s2 + s3;
  }
  for (let i = 0; axis === 0 && i < rows; i += 4) {
    for (let k = 0, at = i * width; k < width; k++, at++) {
      const centre = centres[k];
      const upper = term(x[at], centre) + term(x[at + width], centre);
      out[k] += upper + (term(x[at + 2 * width], centre) + term(x[at + 3 * width], centre));
    }
  }
  for (let k = 0; k < out.length; k++) out[k] /= axis ? width : rows;
  return out;
}

const meansOfValues = specialise(axisMeans);
const meansOfSquares = specialise(axisMeans);
const itself = (/** @type {number} */ value) => value;
const squaredDeviation = (/** @type {number} */ value, /** @type {number} */ centre) =>
  (value - centre) * (value - centre);

/** @param {Problem} problem */
function axisMean(problem) {
  return meansOfValues(problem, itself, new Float64Array(problem.axis ? problem.rows : problem.width));
}

/**
 * A tile of 2 queries by 4 points; their counts must be multiples of those.
 * @param {Problem} problem
 */
function tiledEuclidean({ x, y, queries, rows, width }) {
  const out = new Float32Array(queries * rows);
  for (let i = 0; i < queries; i += 2) {
    for (let j = 0; j < rows; j += 4) {
      // prettier-ignore
      let a0 = 0, a1 = 0, a2 = 0, a3 = 0, b0 = 0, b1 = 0, b2 = 0, b3 = 0;
      for (let p = i * width, q = j * width, end = p + width; p < end; p++, q++) {
        const a = x[p];
        const b = x[p + width];
        const y0 = y[q];
        const y1 = y[q + width];
        const y2 = y[q + 2 * width];
        const y3 = y[q + 3 * width];
        a0 += squaredDeviation(a, y0);
        a1 += squaredDeviation(a, y1);
        a2 += squaredDeviation(a, y2);
        a3 += squaredDeviation(a, y3);
        b0 += squaredDeviation(b, y0);
        b1 += squaredDeviation(b, y1);
        b2 += squaredDeviation(b, y2);
        b3 += squaredDeviation(b, y3);
      }
      const to = i * rows + j;
      out[to] = Math.sqrt(a0);
      out[to + 1] = Math.sqrt(a1);
      out[to + 2] = Math.sqrt(a2);
      out[to + 3] = Math.sqrt(a3);
      out[to + rows] = Math.sqrt(b0);
      out[to + rows + 1] = Math.sqrt(b1);
      out[to + rows + 2] = Math.sqrt(b2);
      out[to + rows + 3] = Math.sqrt(b3);
    }
  }
  return out;
}

/**
 * @param {(problem: Problem) => Float32Array} solve
 * @param {(problem: Problem) => boolean} suits
 * @returns {Recipe}
 */
function loop(solve, suits = () => true) {
  return (problem) => (suits(problem) ? { e2e: () => solve(problem) } : undefined);
}

const sortThenSum = (/** @type {boolean} */ mean) =>
  loop(
    (problem) => sumInRegisters(problem, toCsr(problem), mean),
    ({ width }) => width > 8,
  );

/** @type {import('../problem.js').Recipes} */
export const recipes = {
  'scatter sum': { loop: loop(scatterSum), 'sort, then sum': sortThenSum(false) },
  'scatter mean': {
    loop: loop(scatterMean),
    'sort, then sum': sortThenSum(true),
    interleaved: loop(interleavedMean, ({ width }) => width === 1),
  },
  'scatter max': { loop: loop(scatterMax), branchless: loop(branchlessMax) },
  'segment mean': {
    registers: loop((problem) => sumInRegisters(problem, { offsets: problem.offsets }, true)),
    scatter: loop(scatterMean),
  },
  'propagate mean': { loop: loop(scatterMean), 'sort, then sum': sortThenSum(true) },
  'reduce mean': { unrolled: loop((problem) => new Float32Array(axisMean(problem))) },
  'reduce var': {
    'two passes': loop(
      (problem) => new Float32Array(meansOfSquares(problem, squaredDeviation, axisMean(problem))),
    ),
  },
  'cdist euclidean': { tiled: loop(tiledEuclidean) },
};
