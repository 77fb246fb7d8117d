// TensorFlow.js on its wasm backend, which has no threads in Node.
import '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import { toCsr } from '../../plain/csr.js';
import { idsOf } from '../problem.js';
import { topK } from '../top-k.js';

/** @import { Problem, Recipe } from '../problem.js' */

export async function setUp() {
  tf.env().set('PROD', true);
  if (!(await tf.setBackend('wasm')) || !tf.env().getBool('WASM_HAS_SIMD_SUPPORT')) {
    throw new Error('TensorFlow.js has no wasm SIMD backend here');
  }
}

/** @type {(data: Float32Array, width: number) => tf.Tensor2D} */
const matrix = (data, width) => tf.tensor2d(data, [data.length / width, width]);
const integers = (/** @type {Int32Array} */ data) => tf.tensor1d(data, 'int32');

/**
 * @param {(problem: Problem) => any} upload
 * @param {(tensors: any, problem: Problem) => tf.Tensor} compute
 * @param {(problem: Problem) => boolean} suits
 * @returns {Recipe}
 */
function recipe(upload, compute, suits = () => true) {
  return (problem) => {
    if (!suits(problem)) return undefined;
    /** @type {any} */
    let tensors;
    return {
      e2e() {
        const result = tf.tidy(() => compute(upload(problem), problem));
        const data = result.dataSync();
        result.dispose();
        return data;
      },
      resident() {
        tensors ??= upload(problem);
        tf.tidy(() => void compute(tensors, problem));
      },
      free: () => tf.dispose(tensors),
    };
  };
}

/** @type {(problem: Problem) => object} */
const values = ({ x, width }) => ({ x: matrix(x, width) });
/** @type {typeof values} */
const segments = (problem) => ({
  ...values(problem),
  ids: integers(problem.ids),
  ...(problem.source && { source: integers(problem.source) }),
});
/** @type {typeof values} */
const operands = ({ x, y, width }) => ({ x: matrix(x, width), y: matrix(y, width) });

/** @type {(x: tf.Tensor, ids: tf.Tensor, size: number) => tf.Tensor} */
const scatterSum = (x, ids, size) => tf.scatterND(tf.reshape(ids, [-1, 1]), x, [size, x.shape[1] ?? 1]);
/** @type {typeof scatterSum} */
const scatterMean = (x, ids, size) =>
  tf.div(scatterSum(x, ids, size), tf.maximum(scatterSum(tf.ones([ids.size, 1]), ids, size), 1));
/** @type {typeof scatterSum} */
const meanByBincount = (x, ids, size) => {
  const counts = tf.maximum(tf.bincount(ids, tf.tensor1d([]), size), 1);
  return tf.div(scatterSum(x, ids, size), tf.cast(tf.reshape(counts, [-1, 1]), 'float32'));
};
const scattering = (/** @type {typeof scatterSum} */ reduce) =>
  recipe(segments, ({ x, ids, source }, { size }) => reduce(source ? tf.gather(x, source) : x, ids, size));

/**
 * Sorts the ids in JavaScript, for the kernel that gathers and reduces at once.
 * @param {'sparseSegmentSum' | 'sparseSegmentMean'} kernel
 */
function sortThen(kernel) {
  return recipe(
    (problem) => {
      const { offsets, rows } = toCsr(problem);
      return { ...values(problem), rows: integers(rows), ids: integers(idsOf(offsets)) };
    },
    ({ x, rows, ids }) => tf.sparse[kernel](x, rows, ids),
    ({ width }) => width > 8,
  );
}

const squaredNorms = (/** @type {tf.Tensor} */ x) => tf.sum(tf.square(x), 1, true);
const unitRows = (/** @type {tf.Tensor} */ x) => tf.mul(x, tf.rsqrt(squaredNorms(x)));
/** @type {(x: tf.Tensor, y: tf.Tensor) => tf.Tensor} */
const products = (x, y) => tf.matMul(x, tf.transpose(y));

/**
 * @param {(scores: tf.Tensor, problem: Problem) => any} select
 * @returns {Recipe}
 */
function search(select) {
  return (problem) => {
    const { x, y, width } = problem;
    const prepared = tf.tidy(() => tf.transpose(unitRows(matrix(y, width))));
    return {
      // For one query.
      e2e: () =>
        tf.tidy(() => {
          const points = matrix(y, width);
          const scores = tf.mul(tf.matMul(points, matrix(x, 1)), tf.rsqrt(squaredNorms(points)));
          return select(tf.reshape(scores, [1, -1]), problem);
        }),
      resident: () => tf.tidy(() => select(tf.matMul(matrix(x, width), prepared), problem)),
      free: () => prepared.dispose(),
    };
  };
}

/** @type {import('../problem.js').Recipes} */
export const recipes = {
  'scatter sum': {
    'sort, sparseSegmentSum': sortThen('sparseSegmentSum'),
    scatterND: scattering(scatterSum),
    bincount: recipe(
      segments,
      ({ x, ids }, { size }) => tf.bincount(ids, tf.reshape(x, [-1]), size),
      ({ width }) => width === 1,
    ),
  },
  'scatter mean': {
    'sort, sparseSegmentMean': sortThen('sparseSegmentMean'),
    scatterND: scattering(scatterMean),
    'scatterND, bincount': scattering(meanByBincount),
  },
  'segment mean': {
    sparseSegmentMean: recipe(
      (problem) => ({ ...segments(problem), rows: tf.range(0, problem.rows, 1, 'int32') }),
      ({ x, rows, ids }) => tf.sparse.sparseSegmentMean(x, rows, ids),
    ),
    scatterND: scattering(scatterMean),
  },
  'propagate mean': {
    'sort, sparseSegmentMean': sortThen('sparseSegmentMean'),
    'gather, scatterND': scattering(scatterMean),
  },
  'reduce mean': {
    mean: recipe(values, ({ x }, { axis }) => tf.mean(x, axis)),
    matMul: recipe(
      values,
      ({ x }, { rows }) => tf.matMul(tf.fill([1, rows], 1 / rows), x),
      ({ axis }) => axis === 0,
    ),
  },
  'cdist euclidean': {
    matMul: recipe(operands, ({ x, y }) => {
      const squares = tf.add(
        tf.add(products(tf.mul(x, -2), y), squaredNorms(x)),
        tf.reshape(squaredNorms(y), [1, -1]),
      );
      return tf.sqrt(tf.relu(squares));
    }),
  },
  'cdist cosine': { matMul: recipe(operands, ({ x, y }) => tf.sub(1, products(unitRows(x), unitRows(y)))) },
  'cdist kl': {
    matMul: recipe(operands, ({ x, y }) =>
      tf.sub(tf.sum(tf.mul(x, tf.log(x)), 1, true), products(x, tf.log(y))),
    ),
  },
  'knn cosine': {
    'matMul, JS top-k': search((scores, problem) => topK(scores.dataSync(), problem)),
    'matMul, topk': search((scores, { k }) => tf.topk(scores, k).indices.dataSync()),
  },
};
