// jax-js on its wasm backend, under jit. A call consumes its arrays: `.ref` keeps one.
import { defaultDevice, init, jit, numpy as np } from '@jax-js/jax';
import { topK } from '../top-k.js';

/** @import { Problem, Recipe } from '../problem.js' */

export async function setUp() {
  await init('wasm');
  defaultDevice('wasm');
}

/** @type {(data: any, width: number) => np.Array} */
const matrix = (data, width) => np.array(data, { shape: [data.length / width, width] });
const upload = (/** @type {Problem} */ { x, y, width }) =>
  (y ? [x, y] : [x]).map((data) => matrix(data, width));

/**
 * @param {(arrays: np.Array[], problem: Problem) => np.Array} compute
 * @returns {Recipe}
 */
function recipe(compute) {
  return (problem) => {
    const compiled = jit((/** @type {np.Array[]} */ ...arrays) => compute(arrays, problem));
    /** @type {np.Array[] | undefined} */
    let arrays;
    return {
      e2e: () => compiled(...upload(problem)).dataSync(),
      async resident() {
        arrays ??= upload(problem);
        const result = compiled(...arrays.map((array) => array.ref));
        await result.blockUntilReady();
        result.dispose();
      },
      free: () => arrays?.forEach((array) => array.dispose()),
    };
  };
}

/** @typedef {(x: np.Array) => np.Array} Unary */

/** @type {Unary} */
const squaredNorms = (x) => np.square(x).sum(1, { keepdims: true });
/** @type {Unary} */
const unitRows = (x) => x.ref.div(np.sqrt(squaredNorms(x)));
/** @type {Unary} */
const sumOfXLogX = (x) => x.ref.mul(np.log(x)).sum(-1);
/** @type {Unary} */
const perQuery = (x) => np.expandDims(x, 1);
/** @type {(x: np.Array, y: np.Array) => np.Array} */
const products = (x, y) => np.matmul(x, y.transpose());

/**
 * @param {boolean} transposed how the prepared points are stored
 * @returns {Recipe}
 */
function search(transposed) {
  return (problem) => {
    const { x, y, rows, width } = problem;
    const units = unitRows(matrix(y, width));
    const prepared = transposed
      ? matrix(units.transpose().dataSync(), rows)
      : matrix(units.dataSync(), width);
    const scorePrepared = jit(transposed ? (queries, points) => np.matmul(queries, points) : products);
    const score = jit((queries, points) =>
      products(queries, points.ref).div(np.sqrt(np.square(points).sum(1))),
    );
    return {
      e2e: transposed ? undefined : () => topK(score(...upload(problem)).dataSync(), problem),
      resident: () => topK(scorePrepared(matrix(x, width), prepared.ref).dataSync(), problem),
      free: () => prepared.dispose(),
    };
  };
}

/** @type {import('../problem.js').Recipes} */
export const recipes = {
  'reduce mean': { mean: recipe(([x], { axis }) => x.mean(axis)) },
  'reduce var': { var: recipe(([x], { axis }) => np.var_(x, axis)) },
  'cdist euclidean': {
    fused: recipe(([x, y]) => np.sqrt(np.square(perQuery(x).sub(y)).sum(-1))),
    matmul: recipe(([x, y]) => {
      const squares = products(x.ref, y.ref).mul(-2).add(squaredNorms(x)).add(squaredNorms(y).transpose());
      return np.sqrt(np.maximum(squares, 0));
    }),
  },
  'cdist cosine': { matmul: recipe(([x, y]) => np.subtract(1, products(unitRows(x), unitRows(y)))) },
  'cdist kl': { matmul: recipe(([x, y]) => perQuery(sumOfXLogX(x.ref)).sub(products(x, np.log(y)))) },
  'cdist cityblock': { fused: recipe(([x, y]) => np.abs(perQuery(x).sub(y)).sum(-1)) },
  'cdist jensenshannon': {
    fused: recipe(([x, y]) => {
      const ends = perQuery(sumOfXLogX(x.ref)).add(sumOfXLogX(y.ref)).mul(0.5);
      return np.sqrt(ends.sub(sumOfXLogX(perQuery(x).add(y).mul(0.5))));
    }),
  },
  'knn cosine': { 'matmul, JS top-k': search(false), 'transposed matmul, JS top-k': search(true) },
};
