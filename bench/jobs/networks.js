// Inference with five graph networks, from typed arrays and an int64 edge index to a typed array. The data and
// the weights are made up, at the sizes of a citation graph, a batch of molecules and a point cloud.
import { noise } from '../data/random.js';
import { checkArray } from '../measure/check.js';
import { listOf, matrix } from './data.js';
import { inOnnxRuntime, inTensorFlow } from './networks/frameworks.js';
import { inSegdist } from './networks/segdist.js';

/** @import { Matrix } from './data.js' */
/** @import { Job } from './index.js' */

/**
 * @typedef {object} Network
 * @property {string} model
 * @property {Record<string, Matrix>} inputs `x` and `edgeIndex`, and for molecules `edge` and `batch`
 * @property {Record<string, Matrix>} weights each [out, in], with `name.bias` beside those that have one
 */

/** @type {(seed: number, rows: number, width: number, scale?: number) => Matrix} */
const uniform = (seed, rows, width, scale = 1) =>
  matrix(
    new Float32Array(rows * width).map((_, i) => (2 * noise(seed, i) - 1) * scale),
    width,
  );

/** @type {(edges: number[][]) => Matrix} */
const edgeIndexOf = (edges) =>
  matrix(
    BigInt64Array.from(
      [0, 1].flatMap((end) => edges.map((edge) => edge[end])),
      BigInt,
    ),
    edges.length,
  );
const bothWays = (/** @type {number[][]} */ edges) =>
  edges.flatMap(([a, b]) => [
    [a, b],
    [b, a],
  ]);

/** As Cora: 2,708 papers with 18 of 1,433 words each, and 5,278 citations. */
function citations() {
  const [papers, vocabulary] = [2708, 1433];
  const x = matrix(new Float32Array(papers * vocabulary), vocabulary);
  for (let i = 0; i < 18 * papers; i++)
    x.data[Math.floor(i / 18) * vocabulary + Math.floor(noise(1, i) * vocabulary)] = 1;
  const citing = listOf(5278, (i) => 1 + (i % (papers - 1)));
  return {
    x,
    edgeIndex: edgeIndexOf(bothWays(citing.map((paper, i) => [paper, Math.floor(noise(2, i) ** 2 * paper)]))),
  };
}

/** 512 trees of 10 to 39 atoms. */
function molecules() {
  const batch = listOf(512, (molecule) =>
    Array(10 + Math.floor(30 * noise(3, molecule))).fill(molecule),
  ).flat();
  const bonds = batch
    .map((_, atom) => [atom, atom - 1 - Math.floor(3 * noise(4, atom))])
    .filter(([a, b]) => batch[a] === batch[b]);
  return {
    x: uniform(5, batch.length, 64),
    edge: uniform(6, 2 * bonds.length, 8),
    edgeIndex: edgeIndexOf(bothWays(bonds)),
    batch: { data: BigInt64Array.from(batch, BigInt), shape: [batch.length] },
  };
}

/** 4,096 points with 20 neighbours each. */
const cloud = () => ({
  x: uniform(7, 4096, 3),
  edgeIndex: edgeIndexOf(listOf(4096 * 20, (i) => [Math.floor(4096 * noise(8, i)), Math.floor(i / 20)])),
});

/**
 * @param {string} model
 * @param {() => Network['inputs']} inputs
 * @param {Record<string, number[]>} shapes of its weights
 * @param {number} target
 * @returns {Job}
 */
const network = (model, inputs, shapes, target) => ({
  target,
  input: () => ({
    model,
    inputs: inputs(),
    weights: Object.fromEntries(
      Object.entries(shapes).flatMap(([name, [outputs, width]], i) => [
        [name, uniform(10 + i, outputs, width, 1 / 8)],
        [`${name}.bias`, { data: uniform(50 + i, 1, outputs, 1 / 8).data, shape: [outputs] }],
      ]),
    ),
  }),
  contenders: {
    segdist: inSegdist,
    'ONNX Runtime': inOnnxRuntime,
    // It has no maximum by segment.
    ...(['gcn', 'edgeConv'].includes(model) && { 'TensorFlow.js': inTensorFlow }),
  },
  check: async (output, input) => checkArray(output, await (await inOnnxRuntime(input))()),
});

const square = (/** @type {string[]} */ names) => Object.fromEntries(names.map((name) => [name, [64, 64]]));
const gineLayers = [0, 1, 2].map((l) => ({ [`edge${l}`]: [64, 8], ...square([`first${l}`, `second${l}`]) }));

/** @type {Record<string, Job>} */
export const JOBS = {
  'GCN, 2,708 papers': network('gcn', citations, { layer0: [64, 1433], layer1: [7, 64] }, 2),
  'GAT, 2,708 papers': network(
    'gat',
    citations,
    { layer0: [64, 1433], from0: [8, 8], to0: [8, 8], layer1: [7, 64], from1: [1, 7], to1: [1, 7] },
    2.2,
  ),
  'GINE, 512 molecules': network('gine', molecules, Object.assign({ readout: [1, 128] }, ...gineLayers), 4),
  'TransformerConv, 512 molecules': network(
    'transformer',
    molecules,
    square(['query', 'key', 'value', 'skip']),
    2.5,
  ),
  'EdgeConv, 4,096 points': network('edgeConv', cloud, { first: [64, 6], second: [64, 64] }, 6),
};
