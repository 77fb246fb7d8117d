// Two SAGEConv layers with a ReLU between them. Each adds a map of a node to a map of its neighbours' mean.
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
export async function graphSage({ x, edgeIndex }, w) {
  const g = await graph({ size: x.shape[0], edgeIndex });

  /** @type {(h: Features, name: string, activation?: 'relu') => Promise<Resident>} */
  const conv = async (h, name, activation) => {
    const mean = await propagate(g, 'mean', { value: h, keep });
    const around = await linear(mean, w[`${name}.lin_l.weight`], { bias: w[`${name}.lin_l.bias`], keep });
    return add(around, await linear(h, w[`${name}.lin_r.weight`], { keep }), { activation, keep });
  };
  return conv(await conv(x, 'conv1', 'relu'), 'conv2');
}
