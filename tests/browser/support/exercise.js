// A program that is run in every kind of host. Tests paste these functions' source, so each stands alone.

/** Gives a function that says whether a Web Worker has answered again, after saying that it is ready. */
export function watchWebWorkers() {
  let helped = false;
  globalThis.Worker &&= class extends Worker {
    constructor(...args) {
      super(...args);
      let answers = 0;
      this.addEventListener('message', () => (helped ||= ++answers > 1));
    }
  };
  return () => helped;
}

/** The same for the Worker of node:worker_threads. */
export function watchNodeWorkers({ prototype }) {
  const { emit } = prototype;
  const ready = new WeakSet();
  let helped = false;
  prototype.emit = function (event, ...args) {
    if (event === 'message') {
      helped ||= ready.has(this);
      ready.add(this);
    }
    return emit.call(this, event, ...args);
  };
  return () => helped;
}

/** Makes calls large enough for threads through both entry points, which must share handles. */
export async function exercise(segdist, sync, workersHelped) {
  const [n, width, groups] = [2000, 64, 50];
  const data = Float32Array.from({ length: n * width }, (_, i) => Math.sin(i * i));
  const ids = Int32Array.from({ length: n }, (_, i) => i % groups);
  segdist.configure({ threads: 2 });
  const points = await segdist.upload({ data, shape: [n, width] });
  const calls = [
    async (verbs) => (await verbs.knn(points, points, 3, { metric: 'cityblock' })).indices,
    async (verbs) => (await verbs.knn(points, points, 3, { metric: 'cosine' })).distances,
    (verbs) => verbs.scatter(points, ids, 'mean|std'),
  ];
  const runAll = (verbs) => Promise.all(calls.map((call) => call(verbs)));
  let results;
  // The first calls may be over before a worker has started.
  for (let round = 0; round < 100; round++) {
    results = await runAll(segdist);
    if (segdist.info().threads === 1 || workersHelped()) break;
  }
  const syncResults = await runAll(sync);
  points.dispose();
  const bitsOf = (tensors) => tensors.map((tensor) => new Uint32Array(tensor.data.buffer).join()).join();
  return {
    threads: sync.info().threads,
    workersHelped: workersHelped(),
    eachIsItsOwnNearest: results[0].toArray().every((nearest, i) => nearest[0] === i),
    sameBitsAsSync: bitsOf(results) === bitsOf(syncResults),
  };
}

/** What `exercise` returns where there can be so many threads. */
export function expected(threads) {
  return { threads, workersHelped: threads > 1, eachIsItsOwnNearest: true, sameBitsAsSync: true };
}
