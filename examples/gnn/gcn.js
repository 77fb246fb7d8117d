// Two GCNConv layers with a ReLU between them.
import { add, graph, linear, propagate } from 'segdist';

/**
 * @import { Resident } from 'segdist'
 * @import { Data, Features, Weights } from './types.js'
 */

const keep = true;

/**
 * @param {Data} data
 * @param {Weights} w
 */
export async function gcn({ x, edgeIndex }, w) {
  const g = await graph({ size: x.shape[0], edgeIndex, selfLoops: true });

  /** @type {(h: Features, name: string, activation?: 'relu') => Promise<Resident>} */
  const conv = async (h, name, activation) => {
    const value = await linear(h, w[`${name}.lin.weight`], { keep });
    const sum = await propagate(g, 'sum', { value, normalize: 'symmetric', keep });
    return add(sum, w[`${name}.bias`], { activation, keep });
  };
  return conv(await conv(x, 'conv1', 'relu'), 'conv2');
}
