// Updates papers from two kinds of edge, then reads out one vector for each graph of a batch.
import { graph, mergeGraphs, pool, propagate } from 'segdist';

/** @typedef {{ source: number[], target: number[] }} Edges */

/**
 * @param {number[][]} papers
 * @param {number[][]} authors
 * @param {Edges} cites
 * @param {Edges} writes
 */
function citations(papers, authors, cites, writes) {
  return graph({
    nodeSets: {
      paper: { size: papers.length, features: { h: papers } },
      author: { size: authors.length, features: { h: authors } },
    },
    edgeSets: {
      cites: { from: 'paper', to: 'paper', ...cites },
      writes: { from: 'author', to: 'paper', ...writes },
    },
  });
}

// Each graph numbers its nodes from 0; merging renumbers them.
// prettier-ignore
const batch = await mergeGraphs([
  await citations([[1, 0], [0, 1], [2, 2]], [[4, 0], [0, 4]],
    { source: [0, 1], target: [2, 2] }, { source: [0, 1, 1], target: [0, 1, 2] }),
  await citations([[6, 2], [0, 0]], [[2, 2]],
    { source: [0], target: [1] }, { source: [0, 0], target: [0, 1] }),
]);

// A paper sums what it hears from the papers that cite it and from its authors.
export const papers = await propagate(batch, 'sum', { edgeSet: ['cites', 'writes'], feature: 'h' });
export const readout = await pool(batch, 'context', 'mean|max', { nodeSet: 'paper', value: papers });

console.log('Papers:', papers.toArray());
console.log('Mean and maximum, by graph:', readout.toArray());
