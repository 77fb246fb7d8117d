// A row's inputs as bare typed arrays, and the check of a contender's answer.
import { METRICS } from '../plain/metrics.js';
import { buildWorkload } from '../workloads/index.js';

/** @import { Spec, Workload } from '../workloads/index.js' */

/**
 * Members that a verb has no use for are undefined.
 * @typedef {object} Problem
 * @property {Float32Array} x the values, or the queries
 * @property {Float32Array} y the points
 * @property {number} rows in `reduce`, of the matrix
 * @property {number} width
 * @property {number} axis
 * @property {number} size
 * @property {Int32Array} ids
 * @property {Int32Array} [source]
 * @property {Int32Array} offsets
 * @property {number} queries
 * @property {number} k
 * @property {boolean} small
 * @property {Workload} workload
 */

/**
 * One way for a contender to solve a problem; undefined where it does not suit that problem.
 * `resident` need hand its result back only if `download` is set, and may leave that to `e2e`.
 * @typedef {{ e2e?: () => any, resident?: (download?: boolean) => any, free?: () => unknown }} Solver
 * @typedef {(problem: Problem) => Solver | undefined | Promise<Solver | undefined>} Recipe
 * @typedef {Record<string, Record<string, Recipe>>} Recipes by verb and op, then by a name of their own
 */

/**
 * @param {Float32Array} data
 * @param {number} width
 */
function scaledToSumOne(data, width) {
  const out = data.slice();
  for (let at = 0; at < out.length; at += width) {
    const row = out.subarray(at, at + width);
    const sum = row.reduce((total, value) => total + value);
    for (let k = 0; k < width; k++) row[k] /= sum;
  }
  return out;
}

/** @param {Int32Array} offsets */
export function idsOf(offsets) {
  const ids = new Int32Array(offsets[offsets.length - 1]);
  for (let s = 0; s + 1 < offsets.length; s++) for (let i = offsets[s]; i < offsets[s + 1]; i++) ids[i] = s;
  return ids;
}

/**
 * @param {Spec} spec
 * @param {boolean} small
 * @returns {Promise<Problem>}
 */
export async function makeProblem(spec, small) {
  const workload = await buildWorkload(spec);
  // The peers' divergences take probabilities only.
  const probabilities = METRICS[spec.op ?? '']?.domain === 'positive';
  const [x, y] = workload.tensors.map(({ data }) =>
    probabilities ? scaledToSumOne(data, spec.width) : data,
  );
  const { offsets, source, ids = offsets && idsOf(offsets) } = workload.grouping ?? {};
  const problem = /** @type {Problem} */ ({ ...spec, x, y, ids, source, offsets, small, workload });
  if (spec.verb !== 'reduce') return problem;
  const [rows, width] = workload.tensors[0].shape;
  return { ...problem, rows, width, axis: spec.size ? 1 : 0 };
}

/**
 * @param {Problem} problem
 * @returns {(answer: any) => void} throws unless it agrees with a float64 loop
 */
export function makeCheck({ workload, k, queries, rows }) {
  const { tensors, sample } = workload;
  const expected = workload.plain(
    tensors.map(({ data }) => data),
    sample?.rows,
  );
  return (answer) => {
    if (queries && answer.length !== queries * (k ?? rows))
      throw new Error(`the result has ${answer.length} elements`);
    if (!k) {
      // The peers leave the maximum of an empty segment at -Infinity.
      workload.check(
        [answer.map((/** @type {number} */ value) => (value === -Infinity ? 0 : value))],
        expected,
      );
      return;
    }
    const { x, y, width, pair, options } = expected.problem;
    const indices = Array.from(answer, Number);
    const distances = indices
      .slice(0, expected.indices.length)
      .map((j, at) => pair(x, Math.floor(at / k) * width, y, j * width, width, options));
    workload.check([indices, distances], expected);
  };
}
