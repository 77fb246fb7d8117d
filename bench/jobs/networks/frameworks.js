// The five networks in a tensor framework's operations, which go by their ONNX names.
import { loadModel } from '../../race/onnx-model.js';
import { listOf } from '../data.js';

/** @import { Network } from '../networks.js' */

/**
 * @typedef {object} Operations
 * @property {(name: string, inputs: any[], attributes?: object) => any} op
 * @property {(data: any, shape: number[]) => any} constant
 * @property {(x: any, shape: number[]) => any} reshape
 * @property {(kind: 'Sum' | 'Max', x: any, axis: number) => any} reduce
 * @property {(reduction: 'add' | 'max', x: any, ids: any, shape: number[]) => any} scatter
 * @property {(x: any, name: string, biased?: boolean) => any} linear
 */

/**
 * @param {Operations} o
 * @param {Network} network
 * @param {Record<string, any>} tensors its inputs, with `source` and `target`
 */
function infer({ op, constant, reshape, reduce, scatter, linear }, { model, inputs, weights }, tensors) {
  let { x, source, target } = tensors;
  const [nodes] = inputs.x.shape;
  const weight = (/** @type {string} */ name) => constant(weights[name].data, weights[name].shape);
  const ones = (/** @type {number} */ rows) => constant(new Float32Array(rows).fill(1), [rows, 1]);
  const [from, to] = [
    (/** @type {any} */ y) => op('Gather', [y, source]),
    (/** @type {any} */ y) => op('Gather', [y, target]),
  ];
  const relu = (/** @type {any} */ y) => op('Relu', [y]);

  function addLoops() {
    const loops = constant(BigInt64Array.from(listOf(nodes, BigInt)), [nodes]);
    [source, target] = [source, target].map((ids) => op('Concat', [ids, loops], { axis: 0 }));
  }

  /** @type {(scores: any, values: any, heads: number, width: number) => any} */
  function attend(scores, values, heads, width) {
    const powers = op('Exp', [op('Sub', [scores, to(scatter('max', scores, target, [nodes, heads]))])]);
    const shares = op('Div', [powers, to(scatter('add', powers, target, [nodes, heads]))]);
    const messages = op('Mul', [from(values), reshape(shares, [-1, heads, 1])]);
    return reshape(scatter('add', messages, target, [nodes, heads, width]), [nodes, -1]);
  }

  /** @type {Record<string, () => any>} */
  const models = {
    gcn() {
      addLoops();
      const roots = op('Sqrt', [scatter('add', ones(inputs.edgeIndex.shape[1] + nodes), target, [nodes, 1])]);
      /** @type {(y: any, name: string) => any} */
      const convolve = (y, name) => {
        const sums = scatter('add', from(op('Div', [linear(y, name, false), roots])), target, [
          nodes,
          weights[name].shape[0],
        ]);
        return op('Add', [op('Div', [sums, roots]), weight(`${name}.bias`)]);
      };
      return convolve(relu(convolve(x, 'layer0')), 'layer1');
    },

    gat() {
      addLoops();
      /** @type {(y: any, l: number) => any} */
      const convolve = (y, l) => {
        const [heads, width] = weights[`from${l}`].shape;
        const z = reshape(linear(y, `layer${l}`, false), [nodes, heads, width]);
        const score = (/** @type {string} */ end) => reduce('Sum', op('Mul', [z, weight(`${end}${l}`)]), 2);
        const scores = op('LeakyRelu', [op('Add', [from(score('from')), to(score('to'))])], {
          alpha: { float: 0.2 },
        });
        return op('Add', [attend(scores, z, heads, width), weight(`layer${l}.bias`)]);
      };
      return convolve(op('Elu', [convolve(x, 0)]), 1);
    },

    gine() {
      for (const l of [0, 1, 2]) {
        const sums = scatter('add', relu(op('Add', [from(x), linear(tensors.edge, `edge${l}`)])), target, [
          nodes,
          64,
        ]);
        x = relu(linear(relu(linear(op('Add', [sums, x]), `first${l}`)), `second${l}`));
      }
      const { batch } = tensors;
      const means = op('Div', [
        scatter('add', x, batch, [512, 64]),
        scatter('add', ones(nodes), batch, [512, 1]),
      ]);
      return linear(op('Concat', [means, scatter('max', x, batch, [512, 64])], { axis: 1 }), 'readout');
    },

    transformer() {
      const heads = (/** @type {string} */ name) => reshape(linear(x, name), [nodes, 4, 16]);
      const products = reduce('Sum', op('Mul', [from(heads('key')), to(heads('query'))]), 2);
      const scores = op('Div', [products, constant(Float32Array.of(4), [])]);
      return op('Add', [attend(scores, heads('value'), 4, 16), linear(x, 'skip')]);
    },

    // Every point has as many neighbours, in order, so the maximum needs no scatter.
    edgeConv() {
      const own = to(x);
      const hidden = relu(linear(op('Concat', [own, op('Sub', [from(x), own])], { axis: 1 }), 'first'));
      return reduce('Max', reshape(linear(hidden, 'second'), [nodes, -1, 64]), 1);
    },
  };
  return models[model]();
}

/** @param {Network} network */
export async function inOnnxRuntime(network) {
  const { env } = await import('onnxruntime-web');
  env.wasm.numThreads = 1;
  const { inputs, weights } = network;
  const feeds = Object.fromEntries(
    Object.entries(inputs).map(([name, { data, shape }]) => [name, [data, shape]]),
  );
  const { run } = await loadModel(/** @type {any} */ (feeds), (g) => {
    /** @type {Operations} */
    const operations = {
      op: g.op.bind(g),
      constant: g.constant.bind(g),
      reshape: (x, shape) => g.op('Reshape', [x, g.integers(...shape)]),
      reduce: (kind, x, axis) => g.reduce(kind, x, axis, false),
      scatter: (reduction, x, ids, shape) =>
        g.op(
          'ScatterND',
          [g.filled(shape, reduction === 'max' ? -Infinity : 0), operations.reshape(ids, [-1, 1]), x],
          { reduction },
        ),
      linear(x, name, biased = true) {
        const own = [weights[name], ...(biased ? [weights[`${name}.bias`]] : [])];
        return g.op('Gemm', [x, ...own.map(({ data, shape }) => g.constant(data, shape))], { transB: 1 });
      },
    };
    const [source, target] = [0n, 1n].map((end) =>
      g.op('Gather', ['edgeIndex', g.constant(BigInt64Array.of(end), [])]),
    );
    return infer(operations, network, { x: 'x', edge: 'edge', batch: 'batch', source, target });
  });
  return () => run();
}

/** @param {Network} network */
export async function inTensorFlow(network) {
  await (await import('../../race/contenders/tfjs.js')).setUp();
  const tf = /** @type {any} */ (await import('@tensorflow/tfjs-core'));
  /** @type {Operations['constant']} */
  const constant = (data, shape) =>
    tf.tensor(data instanceof BigInt64Array ? Int32Array.from(data, Number) : data, shape);
  const { inputs, weights } = network;
  const loaded = Object.fromEntries(
    Object.entries(weights).map(([name, { data, shape }]) => [name, tf.transpose(constant(data, shape))]),
  );
  /** @type {Operations} */
  const operations = {
    op: (name, operands, attributes) =>
      name === 'Concat'
        ? tf.concat(operands, /** @type {any} */ (attributes).axis)
        : tf[name.toLowerCase()](...operands),
    constant,
    reshape: tf.reshape,
    reduce: (kind, x, axis) => tf[kind.toLowerCase()](x, axis),
    scatter: (_, x, ids, shape) => tf.scatterND(tf.reshape(ids, [-1, 1]), x, shape),
    linear: (a, name, biased = true) =>
      tf.fused.matMul({ a, b: loaded[name], bias: biased ? loaded[`${name}.bias`] : undefined }),
  };
  return () =>
    tf.tidy(() => {
      const [source, target] = tf.unstack(constant(inputs.edgeIndex.data, inputs.edgeIndex.shape));
      return infer(operations, network, { x: constant(inputs.x.data, inputs.x.shape), source, target })
        .dataSync()
        .slice();
    });
}
