// Hosts that lack or break something. Each scenario changes the globals before it loads the library.
import { createRequire } from 'node:module';

const browserBuild = () => createRequire(import.meta.url)('../../dist/browser/index.cjs');
const rows = (n, width) => ({
  data: Float32Array.from({ length: n * width }, (_, i) => Math.sin(i * i + n)),
  shape: [n, width],
});

/** Whether a call that takes many slices finds each row nearest to itself. */
async function findsItself({ knn }, n = 600) {
  const x = rows(n, 64);
  return (await knn(x, x, 1, { metric: 'canberra' })).indices.data.every((nearest, i) => nearest === i);
}

export async function throwingChannel() {
  globalThis.MessageChannel = function () {
    throw new Error('not supported here');
  };
  return [await findsItself(browserBuild()), await findsItself(browserBuild())];
}

export async function droppedCallbacks() {
  const { MessageChannel } = globalThis;
  let made = 0;
  globalThis.MessageChannel = function () {
    return made++ % 3 ? new MessageChannel() : { port1: {}, port2: { postMessage() {} } };
  };
  return Promise.all([findsItself(browserBuild()), findsItself(browserBuild())]);
}

export async function fakeTimers() {
  delete globalThis.MessageChannel;
  const library = browserBuild();
  globalThis.setTimeout = globalThis.setInterval = () => 0;
  return [await findsItself(library), await findsItself(library)];
}

export async function noWeakReferences() {
  delete globalThis.FinalizationRegistry;
  delete globalThis.WeakRef;
  const { info, sum, upload } = browserBuild();
  const x = await upload(Array(20_000).fill(2));
  const total = (await sum(x)).toArray();
  x.dispose();
  return { total, used: info().memory.used };
}

export async function manyThreads() {
  const library = await import('segdist');
  library.configure({ threads: 64 });
  try {
    const outcomes = [];
    for (let i = 0; i < 4; i++) outcomes.push(await findsItself(library, 1200));
    return outcomes;
  } catch (error) {
    return `${error.name}: ${error.message}`;
  }
}

export async function wrongNeighbours() {
  const { cdist, knn, reduce } = await import('segdist/sync');
  const [queries, points] = [rows(32, 64), rows(2000, 64)];
  const nearest = reduce(cdist(queries, points, 'minkowski', { p: 2.000001 }), 'argmin', { axis: 1 }).data;
  return knn(queries, points, 1).indices.data.filter((found, i) => found !== nearest[i]).length;
}
