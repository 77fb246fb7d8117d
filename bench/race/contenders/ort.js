// ONNX Runtime Web. Every run copies in and out, so only a search, whose points are a constant of the model,
// has a resident time. Loading a model is not timed.
import { env } from 'onnxruntime-web';
import { FLOAT, INT64, loadModel } from '../onnx-model.js';
import { topK } from '../top-k.js';

/** @import { GraphBuilder, Inputs } from '../onnx-model.js' */
/** @import { Problem, Recipe } from '../problem.js' */

/** @param {number} threads */
export function setUp(threads) {
  env.wasm.numThreads = threads;
  env.logLevel = 'fatal';
}

/**
 * @param {(problem: Problem) => Inputs} inputsOf
 * @param {(g: GraphBuilder, problem: Problem) => string} build
 * @returns {Recipe}
 */
function recipe(inputsOf, build) {
  return async (problem) => {
    const { run, free } = await loadModel(inputsOf(problem), (g) => build(g, problem));
    return { e2e: () => run(), free };
  };
}

/** @type {(problem: Problem) => Inputs} */
const values = ({ x, width }) => ({ x: [x, [x.length / width, width]] });
/** @type {typeof values} */
const segments = (problem) => ({ ...values(problem), ids: [problem.ids, [problem.rows, 1]] });
/** @type {typeof values} */
const operands = (problem) => ({ ...values(problem), y: [problem.y, [problem.rows, problem.width]] });

/** @type {(g: GraphBuilder, problem: Problem, reduction: string) => string} */
const scatter = (g, { size, width }, reduction) => {
  const start = g.filled([size, width], reduction === 'max' ? -Infinity : 0);
  return g.op('ScatterND', [start, g.op('Cast', ['ids'], { to: INT64 }), 'x'], { reduction });
};

/** @type {(g: GraphBuilder, x: string) => string} */
const unitRows = (g, x) => g.op('Div', [x, g.reduce('L2', x, 1)]);
/** @type {(g: GraphBuilder, x: string, keepDims: boolean) => string} */
const sumOfXLogX = (g, x, keepDims) => g.reduce('Sum', g.op('Mul', [x, g.op('Log', [x])]), -1, keepDims);
/** @type {(g: GraphBuilder, x: string, y: string, addend: string, factor: number) => string} */
const scaledProducts = (g, x, y, addend, factor) =>
  g.op('Gemm', [x, y, addend], { transB: 1, alpha: { float: factor } });

/**
 * Broadcasts a few queries at a time against the points, so that the temporaries stay small.
 * @param {number} batch
 * @param {(g: GraphBuilder, y: string) => string} build
 * @returns {Recipe}
 */
function inBatches(batch, build) {
  return async ({ x, y, queries, rows, width }) => {
    const { run, free } = await loadModel({ x: [x, [batch, 1, width]] }, (g) =>
      build(g, g.constant(y, [rows, width])),
    );
    return {
      async e2e() {
        const out = new Float32Array(queries * rows);
        for (let i = 0; i < queries; i += batch)
          out.set(await run({ x: x.subarray(i * width, (i + batch) * width) }), i * rows);
        return out;
      },
      free,
    };
  };
}

/**
 * @param {boolean} ownTopK
 * @returns {Recipe}
 */
function search(ownTopK) {
  return async (problem) => {
    const { y, rows, width, queries, k } = problem;
    /** @type {(inputs: Inputs, score: (g: GraphBuilder) => string) => ReturnType<typeof loadModel>} */
    const load = (inputs, score) =>
      ownTopK
        ? loadModel(inputs, (g) => g.op('TopK', [score(g), g.integers(k)]), INT64)
        : loadModel(inputs, score, FLOAT);
    const prepared = await load(values(problem), (g) =>
      g.op('MatMul', ['x', g.op('Transpose', [unitRows(g, g.constant(y, [rows, width]))])]),
    );
    const unprepared =
      queries === 1
        ? await load(operands(problem), (g) =>
            g.op('Div', [g.op('Gemm', ['x', 'y'], { transB: 1 }), g.reduce('L2', 'y', 1, false)]),
          )
        : undefined;
    const indicesOf = (/** @type {any} */ output) => (ownTopK ? output : topK(output, problem));
    return {
      e2e: unprepared && (() => unprepared.run().then(indicesOf)),
      resident: () => prepared.run().then(indicesOf),
      free: () => Promise.all([prepared.free(), unprepared?.free()]),
    };
  };
}

/** @type {import('../problem.js').Recipes} */
export const recipes = {
  'scatter sum': { ScatterND: recipe(segments, (g, problem) => scatter(g, problem, 'add')) },
  'scatter max': { ScatterND: recipe(segments, (g, problem) => scatter(g, problem, 'max')) },
  'scatter mean': {
    ScatterND: recipe(segments, (g, problem) => {
      const operands = [g.filled([problem.size, 1], 0), 'ids', g.filled([problem.rows, 1], 1)];
      const counts = g.op('ScatterElements', operands, { reduction: 'add', axis: 0 });
      return g.op('Div', [scatter(g, problem, 'add'), g.op('Max', [counts, g.scalar(1)])]);
    }),
  },
  'reduce mean': { ReduceMean: recipe(values, (g, { axis }) => g.reduce('Mean', 'x', axis)) },
  'reduce var': {
    'two passes': recipe(values, (g, { axis }) => {
      const deviations = g.op('Sub', ['x', g.reduce('Mean', 'x', axis)]);
      return g.reduce('Mean', g.op('Mul', [deviations, deviations]), axis);
    }),
  },
  'cdist euclidean': {
    CDist: recipe(operands, (g) => g.op('CDist', ['x', 'y'], { metric: 'euclidean' })),
    Gemm: recipe(operands, (g) => {
      const partial = scaledProducts(g, 'x', 'y', g.reduce('SumSquare', 'y', 1, false), -2);
      return g.op('Sqrt', [g.op('Relu', [g.op('Add', [partial, g.reduce('SumSquare', 'x', 1)])])]);
    }),
  },
  'cdist cosine': {
    Gemm: recipe(operands, (g) => scaledProducts(g, unitRows(g, 'x'), unitRows(g, 'y'), g.scalar(1), -1)),
  },
  'cdist kl': {
    Gemm: recipe(operands, (g) => scaledProducts(g, 'x', g.op('Log', ['y']), sumOfXLogX(g, 'x', true), -1)),
  },
  'cdist cityblock': {
    transposed: inBatches(1, (g, y) => {
      const column = g.op('Transpose', [g.op('Squeeze', ['x', g.integers(0)])]);
      return g.reduce('Sum', g.op('Abs', [g.op('Sub', [column, g.op('Transpose', [y])])]), 0);
    }),
    broadcast: inBatches(4, (g, y) => g.reduce('Sum', g.op('Abs', [g.op('Sub', ['x', y])]), -1)),
  },
  'cdist jensenshannon': {
    broadcast: inBatches(4, (g, y) => {
      const half = (/** @type {string} */ x) => g.op('Mul', [x, g.scalar(0.5)]);
      const ends = half(g.op('Add', [sumOfXLogX(g, 'x', false), sumOfXLogX(g, y, false)]));
      return g.op('Sqrt', [g.op('Sub', [ends, sumOfXLogX(g, g.op('Add', [half('x'), half(y)]), false)])]);
    }),
  },
  'knn cosine': { 'MatMul, TopK': search(true), 'MatMul, JS top-k': search(false) },
};
