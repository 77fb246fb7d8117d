// numpy-ts, which comes close in search only. It frees nothing promptly by itself, so temporaries are tracked.
import * as np from 'numpy-ts';
import { topK } from '../top-k.js';

/** @import { Recipe } from '../problem.js' */

export function setUp() {
  // Past its fixed heap, 256 MiB by default, it falls back to JavaScript.
  np.configureWasm({ maxMemory: 1900 * 2 ** 20 });
}

/**
 * @template T
 * @param {(temporary: (array: any) => any) => T} compute marks the arrays to free when it returns
 */
function scoped(compute) {
  /** @type {any[]} */
  const arrays = [];
  const result = compute((array) => (arrays.push(array), array));
  for (const array of arrays) array.dispose();
  return result;
}

/**
 * Far faster than np.array.
 * @param {Float32Array} data
 * @param {number[]} shape
 */
function upload(data, shape) {
  const array = np.empty(shape, 'float32');
  array.data.set(data);
  return array;
}

/** @type {(temporary: (array: any) => any, y: Float32Array, width: number) => any} */
const unitRows = (temporary, y, width) => {
  const points = temporary(upload(y, [y.length / width, width]));
  const norms = temporary(np.sqrt(temporary(np.sum(temporary(np.square(points)), 1, true))));
  return temporary(np.divide(points, norms));
};

/** @type {Recipe} */
function byMatmul(problem) {
  const { x, y, queries, width } = problem;
  const prepared = scoped((temporary) =>
    temporary(np.ascontiguousarray(temporary(np.transpose(unitRows(temporary, y, width))))).copy(),
  );
  return {
    resident: () =>
      scoped((temporary) =>
        topK(temporary(np.matmul(temporary(upload(x, [queries, width])), prepared)).data, problem),
      ),
    free: () => prepared.dispose(),
  };
}

/** @type {Recipe} */
function byMatvec(problem) {
  const { x, y, queries, rows, width } = problem;
  if (queries > 1) return undefined;
  const prepared = scoped((temporary) => unitRows(temporary, y, width).copy());
  return {
    e2e: () =>
      scoped((temporary) => {
        const points = temporary(upload(y, [rows, width]));
        const products = temporary(np.matvec(points, temporary(upload(x, [width]))));
        const norms = temporary(np.sqrt(temporary(np.vecdot(points, points))));
        return topK(temporary(np.divide(products, norms)).data, problem);
      }),
    resident: () =>
      scoped((temporary) =>
        topK(temporary(np.matvec(prepared, temporary(upload(x, [width])))).data, problem),
      ),
    free: () => prepared.dispose(),
  };
}

/** @type {import('../problem.js').Recipes} */
export const recipes = { 'knn cosine': { 'matmul, JS top-k': byMatmul, 'matvec, JS top-k': byMatvec } };
