// The five networks in segdist's verbs. Every intermediate stays in wasm memory.
import * as segdist from 'segdist';
import { matrix } from '../data.js';

/** @import { Matrix } from '../data.js' */
/** @import { Network } from '../networks.js' */

/** @type {(rows: number, width: number, at: (row: number, column: number) => number) => Matrix} */
const filled = (rows, width, at) =>
  matrix(
    new Float32Array(rows * width).map((_, i) => at(Math.floor(i / width), i % width)),
    width,
  );

/**
 * The weights, and forms of them that make each step one verb.
 * @param {Network} network
 */
function rearranged({ model, weights }) {
  const all = { ...weights };
  for (const [name, { data, shape }] of Object.entries(weights)) {
    // An attention vector for each head becomes a row that is zero outside that head.
    if (/^(from|to)\d$/.test(name))
      all[name] = filled(shape[0], data.length, (head, i) =>
        Math.floor(i / shape[1]) === head ? data[i] : 0,
      );
    if (name.startsWith('query')) all[name] = { data: data.map((/** @type {number} */ w) => w / 4), shape };
  }
  if (model === 'edgeConv') {
    // W [a, b − a] = (W₁ − W₂) a + W₂ b
    const { data } = weights.first;
    all.sender = filled(64, 3, (row, i) => data[6 * row + 3 + i]);
    all.first = filled(64, 3, (row, i) => data[6 * row + i] - data[6 * row + 3 + i]);
  }
  return all;
}

/** `s` has the verbs, and `s.layer`. @type {Record<string, (s: any, w: any, inputs: any) => Promise<any>>} */
const MODELS = {
  async gcn(s, w, { x, edgeIndex }) {
    const g = await s.graph({ size: x.shape[0], edgeIndex, selfLoops: true });
    for (const [l, activation] of ['relu', undefined].entries()) {
      const sums = await s.propagate(g, 'sum', {
        value: await s.linear(x, w[`layer${l}`]),
        normalize: 'symmetric',
      });
      x = await s.add(sums, w[`layer${l}.bias`], { activation });
    }
    return x;
  },

  async gat(s, w, { x, edgeIndex }) {
    const [size] = x.shape;
    const g = await s.graph({ size, edgeIndex, selfLoops: true });
    for (const [l, activation] of ['elu', undefined].entries()) {
      const z = await s.linear(x, w[`layer${l}`]);
      const ends = { value: await s.linear(z, w[`from${l}`]), receiverValue: await s.linear(z, w[`to${l}`]) };
      const scores = await s.messages(g, { ...ends, activation: 'leaky_relu', slope: 0.2 });
      const weights = await s.graphSoftmax(g, 'target', { value: scores });
      const sums = await s.propagate(g, 'sum', { value: s.reshape(z, [size, scores.shape[1], -1]), weights });
      x = await s.add(s.reshape(sums, [size, -1]), w[`layer${l}.bias`], { activation });
    }
    return x;
  },

  async gine(s, w, { x, edgeIndex, edge, batch }) {
    const g = await s.graph({ size: x.shape[0], edgeIndex });
    for (const l of [0, 1, 2]) {
      const sums = await s.propagate(g, 'sum', {
        value: x,
        edgeValue: await s.layer(edge, `edge${l}`),
        activation: 'relu',
      });
      x = await s.layer(await s.layer(await s.add(sums, x), `first${l}`, 'relu'), `second${l}`, 'relu');
    }
    return s.layer(await s.scatter(x, batch, 'mean|max'), 'readout');
  },

  async transformer(s, w, { x, edgeIndex }) {
    const g = await s.graph({ size: x.shape[0], edgeIndex });
    const heads = async (/** @type {string} */ name) => s.reshape(await s.layer(x, name), [-1, 4, 16]);
    const scores = await s.edgeDistances(g, 'dot', {
      value: await heads('key'),
      receiverValue: await heads('query'),
    });
    const weights = await s.graphSoftmax(g, 'target', { value: scores });
    const sums = await s.propagate(g, 'sum', { value: await heads('value'), weights });
    return s.add(s.reshape(sums, [-1, 64]), await s.layer(x, 'skip'));
  },

  async edgeConv(s, w, { x, edgeIndex }) {
    const g = await s.graph({ size: x.shape[0], edgeIndex });
    const hidden = await s.messages(g, {
      value: await s.linear(x, w.sender),
      receiverValue: await s.layer(x, 'first'),
      activation: 'relu',
    });
    return s.pool(g, 'target', 'max', { value: await s.layer(hidden, 'second') });
  },
};

/** Where each verb takes its options. */
const OPTIONS_AT = {
  add: 2,
  edgeDistances: 2,
  graphSoftmax: 2,
  linear: 2,
  messages: 1,
  pool: 3,
  propagate: 2,
  scatter: 3,
};

/** @param {Network} network */
export async function inSegdist(network) {
  /** @type {Record<string, any>} */
  const w = {};
  for (const [name, weight] of Object.entries(rearranged(network))) w[name] = await segdist.upload(weight);
  /** @type {{ dispose(): void }[]} */
  const handles = [];
  const own = (/** @type {any} */ handle) => handles[handles.push(handle) - 1];
  /** @type {Record<string, (...args: any[]) => any>} */
  const s = {
    graph: async (spec) => own(await segdist.graph(spec)),
    reshape: (x, shape) => own(x.reshape(shape)),
    layer: (x, name, activation) => s.linear(x, w[name], { bias: w[`${name}.bias`], activation }),
  };
  for (const [verb, at] of Object.entries(OPTIONS_AT)) {
    s[verb] = async (...args) =>
      own(await /** @type {any} */ (segdist)[verb](...args.slice(0, at), { ...args[at], keep: true }));
  }
  return async () => {
    const { data } = (await MODELS[network.model](s, w, network.inputs)).download();
    for (const handle of handles.splice(0)) handle.dispose();
    return data;
  };
}
