// Search over embeddings, with a filter, in a collection that grows.
import { knn, pointSet } from 'segdist';

// These made-up vectors stand in for a model's. Their axes are baking, travel and computing.
const articles = [
  { title: 'Sourdough for beginners', year: 2019, embedding: [0.9, 0.1, 0] },
  { title: 'The bakeries of Lisbon', year: 2024, embedding: [0.6, 0.7, 0] },
  { title: 'Night trains of Europe', year: 2023, embedding: [0, 0.9, 0.1] },
  { title: 'SIMD in the browser', year: 2024, embedding: [0, 0, 1] },
];
const index = await pointSet(
  articles.map(({ embedding }) => Float32Array.from(embedding)),
  { metric: 'cosine' },
);

/**
 * The filter applies before ranking, so it never costs a result.
 * @param {number[]} query
 * @param {number} k
 * @param {(article: (typeof articles)[number]) => boolean} [filter]
 */
async function search(query, k, filter) {
  const { indices, distances } = await knn(query, index, k, { mask: filter && articles.map(filter) });
  // With fewer than k matches, the rest of the indices are -1.
  return [...indices.data]
    .filter((i) => i >= 0)
    .map((i, rank) => ({ title: articles[i].title, similarity: 1 - distances.data[rank] }));
}

const bread = [1, 0.1, 0];
export const anyYear = await search(bread, 2);

const latest = { title: 'Rye without kneading', year: 2025, embedding: [0.8, 0, 0.1] };
articles[index.add(latest.embedding)] = latest;
export const recent = await search(bread, 5, ({ year }) => year >= 2024);

console.log('Any year:', anyYear);
console.log('Since 2024:', recent);
