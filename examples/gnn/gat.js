// Two GATConv layers with an ELU between them. Only a score for each head is ever stored for an edge.
import { add, gather, graph, graphSoftmax, linear, messages, propagate } from 'segdist';

/**
 * @import { Resident } from 'segdist'
 * @import { Data, Features, Weights } from './types.js'
 */

const keep = true;

/**
 * The product of each head's features with that head's vector: the diagonal of all such products.
 * @param {Features} z `[nodes, heads, width]`
 * @param {Features} vectors `[1, heads, width]`
 */
async function score(z, vectors) {
  const [nodes, heads] = z.shape;
  const products = await linear(z, vectors.reshape([heads, -1]), { keep });
  const diagonal = Array.from({ length: heads }, (_, head) => head * heads + head);
  return gather(products.reshape([nodes, -1]), diagonal, { axis: 1, keep });
}

/**
 * @param {Data} data
 * @param {Weights} w
 */
export async function gat({ x, edgeIndex }, w) {
  const nodes = x.shape[0];
  const g = await graph({ size: nodes, edgeIndex, selfLoops: true });

  /** @type {(h: Features, name: string, activation?: 'elu') => Promise<Resident>} */
  const conv = async (h, name, activation) => {
    const heads = w[`${name}.att_src`].shape[1];
    const z = (await linear(h, w[`${name}.lin.weight`], { keep })).reshape([nodes, heads, -1]);
    const scores = await messages(g, {
      value: await score(z, w[`${name}.att_src`]),
      receiverValue: await score(z, w[`${name}.att_dst`]),
      activation: 'leaky_relu',
      slope: 0.2,
      keep,
    });
    const weights = await graphSoftmax(g, 'target', { value: scores, keep });
    const sum = await propagate(g, 'sum', { value: z, weights, keep });
    return add(sum.reshape([nodes, -1]), w[`${name}.bias`], { activation, keep });
  };
  return conv(await conv(x, 'conv1', 'elu'), 'conv2');
}
