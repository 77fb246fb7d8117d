// A worker process. Run any number of them, on any machines that can reach the server.
import { Worker } from 'bullmq';
import { connection, QUEUE } from './queue.js';
import { mergeNeighbours, mergeTotals, reduceShard, searchShard } from './tasks.js';

/** @type {Record<string, (job: import('bullmq').Job) => Promise<unknown>>} */
const TASKS = { reduceShard, mergeTotals, searchShard, mergeNeighbours };

// A worker renews the lock on its job while it lives. Once that lapses, another worker runs the job again.
export const worker = new Worker(QUEUE, (job) => TASKS[job.name](job), {
  connection,
  lockDuration: 4000,
  stalledInterval: 1000,
  maxStalledCount: 3,
});
worker.on('error', console.error);
