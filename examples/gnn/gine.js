// A GINEConv layer, then one prediction for each graph of the batch from the mean and maximum of its nodes.
import { add, graph, linear, pool, propagate } from 'segdist';

/**
 * @import { Input, Resident } from 'segdist'
 * @import { Data, Weights } from './types.js'
 */

const keep = true;

/**
 * @param {Data} data
 * @param {Weights} w
 */
export async function gine({ x, edgeIndex, edgeAttr, batch }, w) {
  const g = await graph({ batch, edgeIndex });

  /** @type {(h: Input, name: string, activation?: 'relu') => Promise<Resident>} */
  const dense = (h, name, activation) =>
    linear(h, w[`${name}.weight`], { bias: w[`${name}.bias`], activation, keep });

  const edgeValue = await dense(edgeAttr, 'conv.lin');
  const heard = await propagate(g, 'sum', { value: x, edgeValue, activation: 'relu', keep });
  const [eps] = w['conv.eps'].download().data;
  const sum = await add(heard, x, { scale: 1 + eps, keep });
  const h = await dense(await dense(sum, 'conv.nn.0', 'relu'), 'conv.nn.2', 'relu');
  return dense(await pool(g, 'context', 'mean|max', { nodeSet: 'nodes', value: h, keep }), 'head');
}
