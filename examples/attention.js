// A graph attention (GAT) layer with two heads.
import { broadcast, cdist, graph, graphSoftmax, propagate, tensor } from 'segdist';

const HEADS = 2;
const WIDTH = 2; // of a head

/**
 * Each node's score for each head: the product of that head's features and vector.
 * @param {import('segdist').Tensor} z [nodes, HEADS * WIDTH]
 * @param {number[][]} vectors [HEADS, WIDTH]
 */
function score(z, vectors) {
  const blockDiagonal = vectors.map((_, head) =>
    vectors.flatMap((vector, other) => (other === head ? vector : Array(WIDTH).fill(0))),
  );
  return cdist(z, blockDiagonal, 'dot');
}

/**
 * @param {import('segdist').Graph} g
 * @param {number[][]} h one row a node
 * @param {{ project: number[][], source: number[][], target: number[][] }} weights
 */
async function attend(g, h, weights) {
  const z = await cdist(h, weights.project, 'dot');
  const logits = await broadcast(g, 'source', { value: await score(z, weights.source) });
  const { data } = await broadcast(g, 'target', { value: await score(z, weights.target) });
  for (let i = 0; i < data.length; i++) {
    const logit = logits.data[i] + data[i];
    logits.data[i] = logit > 0 ? logit : 0.2 * logit;
  }
  // Only [edges, HEADS] is ever stored per edge: propagate weighs the features as it sums them.
  const attention = await graphSoftmax(g, 'target', { value: logits });
  const byHead = { data: z.data, shape: [h.length, HEADS, WIDTH] };
  const mixed = await propagate(g, 'sum', { value: byHead, weights: attention });
  return tensor(mixed, { shape: [h.length, HEADS * WIDTH] });
}

// Each node also has an edge to itself.
export const edges = { source: [0, 1, 2, 1, 2, 0], target: [0, 1, 2, 0, 0, 1] };
// prettier-ignore
export const features = [[1, 0], [0, 1], [1, 1]];
// prettier-ignore
export const weights = {
  project: [[1, 0], [0, 1], [1, 1], [1, -1]],
  source: [[1, -1], [0.5, 0.5]],
  target: [[0, 0.5], [-1, 0]],
};

export const output = await attend(await graph({ size: 3, ...edges }), features, weights);

console.log(output.toArray());
