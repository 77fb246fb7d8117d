// A vector store with string ids and a filter, which survives a restart. Run it twice:
//
//   node examples/semantic-search.js [file]
import { createReadStream, existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { knn, loadPointSet, pointSet } from 'segdist';

const FILE = process.argv[2] ?? 'articles.safetensors';

// This stands in for your database, and the made-up vectors for a model's. Their axes are baking,
// travel and computing.
const articles = new Map([
  ['sourdough', { title: 'Sourdough for beginners', year: 2019, embedding: [0.9, 0.1, 0] }],
  ['lisbon', { title: 'The bakeries of Lisbon', year: 2024, embedding: [0.6, 0.7, 0] }],
  ['trains', { title: 'Night trains of Europe', year: 2023, embedding: [0, 0.9, 0.1] }],
  ['simd', { title: 'SIMD in the browser', year: 2024, embedding: [0, 0, 1] }],
  ['rye', { title: 'Rye without kneading', year: 2025, embedding: [0.8, 0, 0.1] }],
]);

const store = existsSync(FILE)
  ? await loadPointSet(createReadStream(FILE))
  : await pointSet([], { metric: 'cosine', storage: 'float16' });
console.log(`Opened ${FILE} with ${store.size} articles`);

// Embedding is the costly part, so only what the store lacks is embedded.
store.remove(store.ids().filter((id) => !articles.has(String(id))));
for (const [id, { embedding }] of articles) if (!store.has(id)) store.add(embedding, id);

// Renaming is atomic, so a crash leaves either the old file or the new one.
await writeFile(`${FILE}.${process.pid}`, store.save(), { flush: true });
await rename(`${FILE}.${process.pid}`, FILE);

/**
 * @param {number[]} query
 * @param {number} k
 * @param {string[]} [only] the ids to search among. They apply before ranking, so they cost no result.
 */
async function search(query, k, only) {
  const { ids = [], distances } = await knn(query, store, k, { only });
  // With fewer than k matches, the rest of the ids are null.
  return ids
    .filter((id) => id !== null)
    .map((id, rank) => `${articles.get(String(id))?.title} (${(1 - distances.data[rank]).toFixed(2)})`);
}

const bread = [1, 0.1, 0];
const recent = [...articles].filter(([, { year }]) => year >= 2024).map(([id]) => id);
console.log('Any year:', (await search(bread, 2)).join(', '));
console.log('Since 2024:', (await search(bread, 5, recent)).join(', '));
