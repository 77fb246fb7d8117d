// Checks of the distance verbs against the reference. Each throws at the first wrong value.
import * as library from 'segdist/sync';
import { createJudge, isSymmetric, rowOf } from './metrics.js';
import { sliceRows } from './rows.js';

const { ceil, floor, min } = Math;
const { is } = Object;

export function checkForm(result, dtype, shape) {
  if (result.dtype === dtype && String(result.shape) === String(shape)) return;
  throw new Error(`the result is ${result.dtype} [${result.shape}], but must be ${dtype} [${shape}]`);
}

/**
 * Checks `values`, of which the one at `at` is the distance between the rows `rowsAt(at)`.
 * If the reference would take more than `budget` terms, it checks a sample that has the last.
 */
function checkValues(problem, values, rowsAt, budget = 6e4) {
  const { metric, x, random } = problem;
  const judge = createJudge(problem);
  const check = (at) => {
    const [i, j] = rowsAt(at);
    const fault = judge(i, j, values[at]);
    if (fault) throw new Error(fault);
  };
  const terms = 16 + x.shape[1] ** (metric === 'mahalanobis' ? 2 : 1);
  const stride = ceil((values.length * terms) / budget);
  for (let at = values.length - 1; at >= 0; at -= random.int(1, 2 * stride - 1)) check(at);
}

/** `y` may be another form of the problem's y, such as a PointSet. */
export function checkCdist(problem, { y = problem.y, budget, verbs: { cdist } = library } = {}) {
  const { metric, dtype, x, options } = problem;
  const [m, n] = [x.shape[0], problem.y.shape[0]];
  const result = cdist(x, y, metric, options);
  checkForm(result, dtype, [m, n]);
  checkValues(problem, result.data, (at) => [floor(at / n), at % n], budget);
  return result;
}

/** Checks cdist(y, y), its symmetry, and pdist(y). */
export function checkSelfDistances(problem, { verbs = library } = {}) {
  const { metric, dtype, y, options } = problem;
  const [n] = y.shape;
  const twins = { ...problem, x: y };
  const { data } = checkCdist(twins, { verbs });
  const judge = createJudge(twins);
  const pairs = [];
  for (let i = 0; i < n; i++) {
    const fault = judge(i, i, data[i * n + i]);
    if (fault) throw new Error(fault);
    for (let j = i + 1; j < n && isSymmetric(metric); j++) {
      if (!is(data[i * n + j], data[j * n + i]))
        throw new Error(`cdist(y, y) is not symmetric at ${i}, ${j}`);
      pairs.push(i * n + j);
    }
  }
  if (!isSymmetric(metric)) return;
  const condensed = verbs.pdist(y, metric, options);
  checkForm(condensed, dtype, [pairs.length]);
  checkValues(twins, condensed.data, (at) => [floor(pairs[at] / n), pairs[at] % n]);
}

/** Checks row against row, and a single row on either side. */
export function checkPairedDistances(problem, { verbs: { pairedDistances } = library } = {}) {
  const { metric, dtype, x, y, options } = problem;
  const count = min(x.shape[0], y.shape[0]);
  const check = (a, b, length, rowsAt) => {
    const result = pairedDistances(a, b, metric, options);
    checkForm(result, dtype, [length]);
    checkValues(problem, result.data, rowsAt);
  };
  check(sliceRows(x, 0, count), sliceRows(y, 0, count), count, (at) => [at, at]);
  check(rowOf(x, 0), y, y.shape[0], (at) => [0, at]);
  check(x, rowOf(y, 0), x.shape[0], (at) => [at, 0]);
}
