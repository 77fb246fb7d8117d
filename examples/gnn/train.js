// Trains a GCN in TensorFlow.js, with `propagate` for the products with sparse matrices.
// npm install @tensorflow/tfjs @tensorflow/tfjs-backend-wasm
import '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs';
import { graph, messages, propagate, scatter } from 'segdist/sync';
import { citations } from './citations.js';

/** @import { Graph, Input, Tensor } from 'segdist/sync' */

const HIDDEN = 16;
const EPOCHS = 40;

/** @param {tf.Tensor} t */
const fromTf = (t) => ({ data: t.dataSync(), shape: t.shape });
/** @param {Tensor} t */
const toTf = ({ data, shape }) => tf.tensor(/** @type {Float32Array} */ (data), [...shape]);

// The gradient of tf.gather needs this kernel, which the wasm backend lacks.
tf.registerKernel({
  kernelName: tf.UnsortedSegmentSum,
  backendName: 'wasm',
  kernelFunc({ inputs, attrs }) {
    const [x, ids] = [inputs.x, inputs.segmentIds].map((info) => fromTf(/** @type {tf.Tensor} */ (info)));
    return toTf(scatter(x, ids, 'sum', { size: Number(attrs?.numSegments), ignoreIndex: -1 }));
  },
});

/**
 * A weighted sum along the edges that TensorFlow.js can differentiate. The gradient of a sum
 * flows back along the same edges, with the same weights.
 * @param {Graph} g
 * @param {string} edgeSet
 * @param {Input} [weights]
 */
export function differentiableSum(g, edgeSet, weights) {
  /** @type {(t: tf.Tensor, to: 'source' | 'target') => tf.Tensor} */
  const send = (t, to) => toTf(propagate(g, 'sum', { edgeSet, value: fromTf(t), weights, to }));
  return tf.customGrad((x) => ({
    value: send(/** @type {tf.Tensor} */ (x), 'target'),
    gradFunc: (/** @type {tf.Tensor} */ dy) => send(dy, 'source'),
  }));
}

await tf.setBackend('wasm');

// The bags of words are a sparse matrix too: an edge from each word to each paper that has it.
const { papers, words, topics, labels, cites, occurs } = citations();
const g = graph({
  nodeSets: { paper: { size: papers }, word: { size: words } },
  edgeSets: {
    cites: { from: 'paper', to: 'paper', ...cites, selfLoops: true },
    occurs: { from: 'word', to: 'paper', ...occurs },
  },
});
// The messages of a 1 at each node are the normalised weights, which both directions then share.
const ones = new Float32Array(papers).fill(1);
const norm = messages(g, { edgeSet: 'cites', value: ones, normalize: 'symmetric', keep: true });
const smooth = differentiableSum(g, 'cites', norm);
const embed = differentiableSum(g, 'occurs');

const first = tf.variable(tf.randomNormal([words, HIDDEN], 0, 0.1, 'float32', 1));
const second = tf.variable(tf.randomNormal([HIDDEN, topics], 0, 0.1, 'float32', 2));
const predict = () => smooth(tf.matMul(tf.relu(smooth(embed(first))), second));

// A tenth of the papers have a known topic.
const known = tf.range(0, papers / 10, 1, 'int32');
const answers = tf.oneHot(labels.slice(0, known.size), topics);
const loss = () =>
  /** @type {tf.Scalar} */ (tf.losses.softmaxCrossEntropy(answers, tf.gather(predict(), known)));
const optimizer = tf.train.adam(0.02);
export const losses = Array.from({ length: EPOCHS }, () =>
  tf.tidy(() => optimizer.minimize(loss, true)?.arraySync()),
);

const guesses = tf.argMax(predict(), 1).dataSync();
const right = labels.filter((topic, paper) => paper >= known.size && guesses[paper] === topic);
export const accuracy = right.length / (papers - known.size);

console.log(
  `Loss ${losses[0]?.toFixed(3)} → ${losses.at(-1)?.toFixed(3)}; ${Math.round(100 * accuracy)}% right on the other papers`,
);
