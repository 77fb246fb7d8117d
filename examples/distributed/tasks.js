// The work itself: a task for one shard, and one that merges the shards' results.
// Results travel as JSON. No task keeps any state, so one that is run again counts nothing twice.
import { accumulate, accumulator, knn, topK } from 'segdist';
import { POINTS_PER_SHARD, pointsOf, salesOf } from './data.js';

/**
 * @import { Job } from 'bullmq'
 * @typedef {{ indices: number[][], distances: number[][] }} Neighbours a row for each query
 */

export const newTotals = () => accumulator(['count', 'mean', 'std', 'max'], { skipNaN: true, correction: 1 });

/**
 * The results of a job's children, in the order of their shards, so that the merge is reproducible.
 * @param {Job} job
 */
async function shardResults(job) {
  return Object.values(await job.getChildrenValues()).sort((a, b) => a.shard - b.shard);
}

/** @param {Job<{ shard: number }>} job */
export async function reduceShard(job) {
  const { shard } = job.data;
  const totals = await newTotals();
  try {
    let rows = 0;
    for (const { shop, price } of salesOf(shard)) {
      await accumulate(totals, price, { keys: shop });
      await job.updateProgress({ rows: (rows += price.length) });
    }
    return { shard, saved: Buffer.from(totals.save()).toString('base64') };
  } finally {
    totals.dispose();
  }
}

/** @param {Job} job */
export async function mergeTotals(job) {
  const totals = await newTotals();
  try {
    for (const { saved } of await shardResults(job)) totals.merge(Buffer.from(saved, 'base64'));
    const { keys, values } = totals.result();
    return keys.map((shop, i) => ({
      shop,
      count: values.count.data[i],
      mean: values.mean.data[i],
      std: values.std.data[i],
      max: values.max.data[i],
    }));
  } finally {
    totals.dispose();
  }
}

/** @param {Job<{ shard: number, queries: number[][], k: number }>} job */
export async function searchShard(job) {
  const { shard, queries, k } = job.data;
  const points = pointsOf(shard);
  await job.updateProgress({ rows: points.shape[0] });
  const { indices, distances } = await knn(queries, points, k, { metric: 'cosine' });
  const inShard = /** @type {number[][]} */ (indices.toArray());
  return {
    shard,
    indices: inShard.map((row) => row.map((index) => shard * POINTS_PER_SHARD + index)),
    distances: distances.toArray(),
  };
}

/**
 * The k nearest of all are among each shard's k nearest.
 * @param {Job<{ queries: number[][], k: number }>} job
 */
export async function mergeNeighbours(job) {
  const { queries, k } = job.data;
  /** @type {Neighbours[]} */
  const shards = await shardResults(job);
  const candidates = queries.map((_, query) => shards.flatMap(({ indices }) => indices[query]));
  const distances = queries.map((_, query) => shards.flatMap((shard) => shard.distances[query]));
  const nearest = await topK(distances, k, { smallest: true });
  const picks = /** @type {number[][]} */ (nearest.indices.toArray());
  return {
    indices: picks.map((row, query) => row.map((pick) => candidates[query][pick])),
    distances: nearest.values.toArray(),
  };
}
