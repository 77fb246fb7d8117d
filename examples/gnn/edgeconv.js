// An EdgeConv layer: the maximum, over a node's neighbours b, of a two-layer perceptron of [a, b − a].
import { add, gather, graph, linear, messages, pool } from 'segdist';

/** @import { Data, Weights } from './types.js' */

const keep = true;

/**
 * @param {Data} data
 * @param {Weights} w
 */
export async function edgeConv({ x, edgeIndex }, w) {
  const [nodes, width] = x.shape;
  const g = await graph({ size: nodes, edgeIndex });

  // W [a, b − a] = (W₁ − W₂) a + W₂ b, so the first map is taken of each node, and not of each edge.
  const halves = w['conv.nn.0.weight'].reshape([-1, 2, width]);
  const [first, second] = await Promise.all([0, 1].map((half) => gather(halves, half, { axis: 1 })));
  const own = await add(first, second, { scale: -1 });
  const hidden = await messages(g, {
    value: await linear(x, second, { keep }),
    receiverValue: await linear(x, own, { bias: w['conv.nn.0.bias'], keep }),
    activation: 'relu',
    keep,
  });
  const value = await linear(hidden, w['conv.nn.2.weight'], { bias: w['conv.nn.2.bias'], keep });
  return pool(g, 'target', 'max', { value, empty: 0, keep });
}
