// A TransformerConv layer: each node attends to its neighbours by the products of its query with their keys.
import { add, edgeDistances, graph, graphSoftmax, linear, propagate } from 'segdist';

/**
 * @import { Resident } from 'segdist'
 * @import { Data, Weights } from './types.js'
 */

const keep = true;
const HEADS = 2;

/**
 * @param {Data} data
 * @param {Weights} w
 */
export async function transformer({ x, edgeIndex }, w) {
  const nodes = x.shape[0];
  const g = await graph({ size: nodes, edgeIndex });

  /** @type {(name: string) => Promise<Resident>} */
  const project = async (name) => {
    const h = await linear(x, w[`conv.lin_${name}.weight`], { bias: w[`conv.lin_${name}.bias`], keep });
    return h.reshape([nodes, HEADS, -1]);
  };
  const [query, key, value, skip] = await Promise.all(['query', 'key', 'value', 'skip'].map(project));

  const products = await edgeDistances(g, 'dot', { value: key, receiverValue: query, keep });
  // p + (s − 1) p is s p. You could instead scale the query's weights and bias once.
  const scores = await add(products, products, { scale: 1 / Math.sqrt(key.shape[2]) - 1, keep });
  const weights = await graphSoftmax(g, 'target', { value: scores, keep });
  const sum = await propagate(g, 'sum', { value, weights, keep });
  return (await add(sum, skip, { keep })).reshape([nodes, -1]);
}
