// Three worker processes give the result of one process, also when one of them is killed.
import assert from 'node:assert/strict';
import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { factorize, knn, scatter } from 'segdist/sync';
import { pointsOf, salesOf, SHARDS, someQueries } from '../data.js';
import { startServer } from './server.js';

const server = await startServer();
after(server.stop);
// The example reads this as it is imported, and so do the workers.
process.env.REDIS_URL = server.url;
const { neighbours, statistics } = await import('../flows.js');

const K = 10;
const PATIENCE = { timeout: 120_000 };
const shards = Array.from({ length: SHARDS }, (_, shard) => shard);

function startWorker(context, script = '../worker.js') {
  const worker = fork(new URL(script, import.meta.url));
  const exit = once(worker, 'exit');
  context.after(() => (worker.kill(), exit));
  return exit;
}

function checkStatistics(rows) {
  const batches = shards.flatMap((shard) => [...salesOf(shard)]);
  const { index, keys } = factorize(batches.flatMap(({ shop }) => shop));
  const prices = batches.flatMap(({ price }) => Array.from(price));
  const expected = scatter(prices, index, ['count', 'mean', 'std', 'max'], { skipNaN: true, correction: 1 });
  assert.deepEqual(
    rows.map(({ shop, count, max }) => [shop, count, max]),
    keys.map((shop, i) => [shop, expected.count.data[i], expected.max.data[i]]),
  );
  rows.forEach(({ mean, std }, i) => {
    assert.ok(Math.abs(mean / expected.mean.data[i] - 1) < 2e-13);
    assert.ok(Math.abs(std / expected.std.data[i] - 1) < 2e-10);
  });
}

function checkNeighbours(found) {
  const parts = shards.map(pointsOf);
  const [rows, width] = parts[0].shape;
  const corpus = { data: new Float32Array(SHARDS * rows * width), shape: [SHARDS * rows, width] };
  parts.forEach(({ data }, shard) => corpus.data.set(data, shard * data.length));
  const { indices, distances } = knn(someQueries(), corpus, K, { metric: 'cosine' });
  assert.deepEqual(found, { indices: indices.toArray(), distances: distances.toArray() });
}

for (const [name, run, check] of [
  ['statistics', statistics, checkStatistics],
  ['neighbours', () => neighbours(someQueries(), K), checkNeighbours],
]) {
  test(`three workers give the ${name} of one process`, PATIENCE, async (context) => {
    for (let i = 0; i < 3; i++) startWorker(context);
    check(await run());
  });

  test(`the ${name} are the same when a worker is killed in mid-shard`, PATIENCE, async (context) => {
    const result = run();
    // The other two start late, so that this one is sure to get a shard.
    const [, signal] = await startWorker(context, 'doomed-worker.js');
    assert.equal(signal, 'SIGKILL');
    for (let i = 0; i < 2; i++) startWorker(context);
    check(await result);
  });
}

test('main.js prints both results and ends', PATIENCE, async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['main.js'], {
    cwd: new URL('..', import.meta.url),
  });
  assert.match(stdout, /harbour[^]*nearest points/);
});
