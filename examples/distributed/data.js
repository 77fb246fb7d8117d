// Made-up shards, the same in every process. A real worker would read its shard from a file or a bucket.

export const SHARDS = 9;
export const POINTS_PER_SHARD = 20_000;
const WIDTH = 32;
const BATCHES_PER_SHARD = 8;
const BATCH_ROWS = 50_000;
const SHOPS = ['harbour', 'market', 'north', 'pier', 'south', 'station'];

/**
 * A linear congruential generator of numbers in [0, 1).
 * @param {number} seed
 */
function randomFrom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/**
 * One shard of a table of sales, batch by batch. One price in fifty is missing.
 * @param {number} shard
 */
export function* salesOf(shard) {
  const random = randomFrom(shard);
  for (let batch = 0; batch < BATCHES_PER_SHARD; batch++) {
    const shop = Array.from({ length: BATCH_ROWS }, () => SHOPS[Math.floor(random() * SHOPS.length)]);
    const price = Float64Array.from(shop, (name) => (random() < 0.02 ? NaN : 10 * name.length * random()));
    yield { shop, price };
  }
}

/**
 * @param {number} seed
 * @param {number} count
 */
function vectors(seed, count) {
  const random = randomFrom(seed);
  return { data: new Float32Array(count * WIDTH).map(() => random() - 0.5), shape: [count, WIDTH] };
}

/**
 * One shard of a corpus of vectors.
 * @param {number} shard
 */
export function pointsOf(shard) {
  return vectors(shard, POINTS_PER_SHARD);
}

/** Four queries, as plain arrays, which JSON can carry. */
export function someQueries() {
  const { data, shape } = vectors(SHARDS, 4);
  return Array.from({ length: shape[0] }, (_, i) => Array.from(data.subarray(i * WIDTH, (i + 1) * WIDTH)));
}
