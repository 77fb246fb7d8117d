// Large arrays here are mostly zeros that are never written, so they take little physical memory.
import * as promising from 'segdist';
import * as blocking from 'segdist/sync';
import * as cases from '../support/cases.js';
import { failureOf, mismatch } from '../support/compare.js';
import { withHandles } from '../support/entries.js';
import * as graphCases from '../support/graph-cases.js';
import { createRandom, filled } from '../support/random.js';

const { configure, gather, graph, groups, info, pointSet, upload } = blocking;
const GIB = 2 ** 30;

async function withGrowth(call) {
  const before = info().memory.reserved;
  const result = await call();
  return { result, growth: info().memory.reserved - before };
}

/** Rows of 64 float32, all 0 but for a 1 at the start, a 2 in the middle and a 4 at the end. */
function markedRows(gibibytes) {
  const data = new Float32Array((gibibytes * GIB) / 4);
  [data[0], data[data.length / 2], data[data.length - 1]] = [1, 2, 4];
  return { data, shape: [data.length / 64, 64] };
}

export function stream(gibibytes) {
  const x = markedRows(gibibytes);
  const [rows] = x.shape;
  const ids = filled(Int32Array, rows, (i) => (i === rows - 1 ? 999 : i % 512));
  const ends = ({ data }) => [data[0], data.at(-1)];
  // On a busy machine, an async call may copy in an input that fits.
  const entry = gibibytes > 4 ? promising : blocking;
  return withGrowth(async () => ({
    sum: (await entry.sum(x.data)).toArray(),
    scatter: ends(await entry.scatter(x, ids, 'sum')),
    segment: ends(blocking.segment(x, [0, rows / 2, rows], 'max')),
    gather: ends(gather(x, [rows / 2, rows - 1])),
  }));
}

/** One id a value in each of `outer` rows, so that the ids are about as large as the values. */
export function streamIds(outer) {
  const { data } = markedRows(1 / 8);
  const ids = new Int32Array(data.length / outer).fill(1, -1);
  const x = { data, shape: [outer, ids.length] };
  return withGrowth(() => blocking.scatter(x, ids, 'sum', { axis: 1 }).toArray());
}

export async function propagateWithoutMessages(nodes, edges) {
  const g = graph({
    size: nodes,
    source: filled(Int32Array, edges, (i) => i % 1000),
    target: filled(Int32Array, edges, (i) => i % nodes),
  });
  const value = { data: filled(Float32Array, nodes * 64, (i) => (i >> 6) % 1000), shape: [nodes, 64] };
  const { data } = await promising.propagate(g, 'mean', { value });
  return { right: data.every((mean, i) => mean === value.data[i]), reserved: info().memory.reserved };
}

/** Random calls of every verb, once the lower 2 GiB are taken. */
export async function aboveTwoGibibytes() {
  configure({ threads: 2 });
  const ballast = upload(markedRows(2.125));
  const faults = [];
  const random = createRandom(7);
  for (const budget of [...Array(20).fill(300), 30_000, 30_000]) {
    for (const makeCase of Object.values({ ...cases, ...graphCases })) {
      await withHandles(async (hold) => {
        const { verb, args, expected } = makeCase(random, budget, hold);
        const fault = mismatch(await promising[verb](...args), expected());
        if (fault) faults.push(`${verb}: ${fault}`);
      });
    }
  }
  return {
    faults,
    sum: (await promising.sum(ballast)).toArray(),
    lastOfBallast: gather(ballast, [ballast.shape[0] - 1]).data[63],
    badId: (
      await failureOf(() =>
        promising.scatter(new Float32Array(9000), new Int32Array(9000).fill(7, 8999), 'sum', { size: 5 }),
      )
    ).message,
  };
}

export async function refusals(maxMemory) {
  const x = markedRows(1 / 8);
  const g = graph({ size: 1, source: new Int32Array(50_000), target: new Int32Array(50_000) });
  const row = { data: new Float32Array(2 ** 15), shape: [1, 2 ** 15] };
  const calls = {
    scatter: () => promising.scatter([[1, 2, 3, 4]], [0], 'sum', { size: 2 ** 30 }),
    gather: () => promising.gather(row, new Int32Array(50_000)),
    broadcast: () => promising.broadcast(g, 'source', { value: row }),
    scatterSoftmax: () => promising.scatterSoftmax([1], [0], { size: 2 ** 30 }),
    groups: () => promising.groups([0], { size: 2 ** 31 - 2 }),
    sum: () => promising.sum({ data: new Float32Array(0), shape: [0, 2 ** 20, 2 ** 20] }, { axis: 0 }),
  };
  if (maxMemory) {
    configure({ maxMemory });
    calls.upload = () => promising.upload(x);
    calls.reduce = () => promising.reduce(x, 'median');
  }
  const { used } = info().memory;
  const refused = {};
  for (const [verb, call] of Object.entries(calls)) {
    const { result, growth } = await withGrowth(() => failureOf(call));
    refused[verb] = { error: `${result}`, growth };
  }
  return { refused, leaked: info().memory.used - used, streamed: (await promising.sum(x)).toArray() };
}

export async function collectGarbage() {
  const values = new Float32Array(10_000).fill(1);
  const kept = upload(values);
  const before = info().memory.used;
  const pending = (() => {
    groups([0, 1]);
    pointSet([[1, 2]]);
    blocking.propagate(graph({ size: 2, source: [0], target: [1] }), 'sum', { value: [1, 2], keep: true });
    return promising.sum(upload(new Float32Array(2 ** 22).fill(1)));
  })();
  const held = info().memory.used - before;
  globalThis.gc();
  const sums = [(await pending).toArray()];
  for (let tries = 0; tries < 100 && info().memory.used > before; tries++) {
    globalThis.gc();
    await new Promise(setImmediate);
  }
  sums.push(blocking.sum(kept).toArray());
  return { held, left: info().memory.used - before, sums };
}

/** The most that handles hold while 3 GiB of them are made and dropped, between bare awaits. */
export async function dropHandles(maxMemory) {
  const { configure, info, upload } = await import('segdist');
  configure({ maxMemory: maxMemory ?? Infinity });
  const x = new Float32Array(2 ** 20);
  let peak = 0;
  for (let i = 0; i < 768; i++) {
    await upload(x);
    peak = Math.max(peak, info().memory.used);
  }
  return peak;
}
