// A GraphSAGE layer: h'[v] = relu(W_self h[v] + W_neighbours mean of h[u] over the edges u → v).
import { cdist, graph, propagate } from 'segdist';

/**
 * Weights are [out, in], as PyTorch stores them, so a linear map is `cdist` with 'dot'.
 * @param {import('segdist').Graph} g
 * @param {number[][]} h one row a node
 * @param {{ self: number[][], neighbours: number[][] }} weights
 */
async function sage(g, h, weights) {
  const around = await propagate(g, 'mean', { value: h });
  const out = await cdist(h, weights.self, 'dot');
  const { data } = await cdist(around, weights.neighbours, 'dot');
  for (let i = 0; i < data.length; i++) out.data[i] = Math.max(0, out.data[i] + data[i]);
  return out;
}

// No edge ends at node 3, so the mean of its neighbours is 0.
const g = await graph({ size: 4, source: [1, 2, 0, 3, 0], target: [0, 0, 1, 2, 2] });
// prettier-ignore
export const output = await sage(g, [[1, 0], [0, 2], [4, 2], [3, 6]], {
  self: [[1, 0], [0, -1]],
  neighbours: [[0.5, 0.5], [1, 0]],
});

console.log(output.toArray());
