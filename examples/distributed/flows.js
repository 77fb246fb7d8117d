// Asking the workers for a result. A flow is a child job for each shard, and a parent that waits for them.
import { FlowProducer, QueueEvents } from 'bullmq';
import { SHARDS } from './data.js';
import { connection, QUEUE } from './queue.js';

/** A parent's result stays on the server for an hour, and so do its children's. */
const opts = { removeOnComplete: { age: 3600 } };

/**
 * @param {string} shardTask
 * @param {string} mergeTask
 * @param {object} data for both
 */
async function runFlow(shardTask, mergeTask, data) {
  const producer = new FlowProducer({ connection });
  const events = new QueueEvents(QUEUE, { connection });
  try {
    await events.waitUntilReady();
    const children = Array.from({ length: SHARDS }, (_, shard) => ({
      name: shardTask,
      queueName: QUEUE,
      data: { ...data, shard },
      opts: { ...opts, failParentOnFailure: true },
    }));
    const { job } = await producer.add({ name: mergeTask, queueName: QUEUE, data, opts, children });
    return await job.waitUntilFinished(events);
  } finally {
    await Promise.all([producer.close(), events.close()]);
  }
}

/** The statistics of each shop's prices, over all shards. */
export function statistics() {
  return runFlow('reduceShard', 'mergeTotals', {});
}

/**
 * The exact k nearest points to each query, over all shards.
 * @param {number[][]} queries
 * @param {number} k
 * @returns {Promise<import('./tasks.js').Neighbours>}
 */
export function neighbours(queries, k) {
  return runFlow('searchShard', 'mergeNeighbours', { queries, k });
}
