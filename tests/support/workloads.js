// Calls that are large enough to be cut into tasks, one or more for each driver.
import { graph, groups, propagate, upload } from 'segdist/sync';
import { createRandom, filled } from './random.js';
import { tensorOf } from './tensors.js';

const [ROWS, WIDTH, NODES] = [150_000, 20, 3000];
const STATISTICS = ['mean', 'std', 'argmax', 'logsumexp'];

/** Functions of (library, options), by name. */
export function createWorkloads() {
  const random = createRandom(6);
  const array = tensorOf('float32', [ROWS, WIDTH], () => random.next() - 0.3);
  const x = upload(array);
  const cube = upload({ data: array.data, shape: [ROWS / 50, 50, WIDTH] });
  const ids = filled(Int32Array, ROWS, () => (random.chance(0.5) ? 7 : random.int(0, NODES - 1)));
  const fewIds = ids.map((id) => id % 5);
  const source = filled(Int32Array, ROWS, () => random.int(0, NODES - 1));
  const g = graph({ size: NODES, source, target: ids });
  const prepared = groups(ids);
  const nodes = { data: array.data.subarray(0, NODES * WIDTH), shape: [NODES, WIDTH] };
  const weights = array.data.subarray(0, ROWS);
  const message = { value: nodes, edgeValue: x, activation: 'elu', normalize: 'symmetric' };
  const matrix = { data: array.data.subarray(0, 9 * WIDTH), shape: [9, WIDTH] };
  return {
    'a sum of everything': (library, options) => library.sum(x, options),
    'statistics down the rows': (library, options) => library.reduce(x, STATISTICS, { ...options, axis: 0 }),
    'a variance over separate axes': (library, options) =>
      library.variance(cube, { ...options, axis: [0, 2] }),
    'a streamed scatter': (library, options) => library.scatter(array, fewIds, 'mean', options),
    'a scatter to few segments': (library, options) => library.scatter(x, fewIds, STATISTICS, options),
    'medians by groups': (library, options) => library.scatter(x, prepared, ['sum', 'median'], options),
    'long segments': (library, options) => library.segment(x, [0, 5, 5, 140_000, ROWS], 'sum|var', options),
    'a softmax': (library, options) => library.scatterSoftmax(x, ids, options),
    'a gather': (library, options) => library.gather(nodes, ids, options),
    'a pool': (library, options) => library.pool(g, 'target', 'mean|max', { ...options, value: x }),
    'weighted messages to a hub': (library, options) =>
      library.propagate(g, 'sum', { ...options, value: nodes, weights }),
    'computed messages to a hub': (library, options) =>
      library.propagate(g, 'mean', { ...options, ...message }),
    'a message for each edge': (library, options) => library.messages(g, { ...options, ...message }),
    'distances along edges': (library, options) =>
      library.edgeDistances(g, 'cosine', { ...options, value: nodes }),
    'a linear map': (library, options) => library.linear(x, matrix, { ...options, activation: 'relu' }),
    'an activated sum': (library, options) => library.add(x, 1, { ...options, activation: 'tanh' }),
  };
}

/** A call with little to read and much to compute: `edges` messages of 4096 values, all to one node. */
export function createLongCall(edges) {
  const g = graph({ size: 2, source: new Int32Array(edges), target: new Int32Array(edges).fill(1) });
  // The graph builds its order now, so that later calls leave the memory in use as they found it.
  propagate(g, 'sum', { value: [0, 0] });
  const value = tensorOf('float32', [2, 4096], (i) => (i % 7) / 3);
  return (library, options) => library.propagate(g, 'logsumexp', { ...options, value });
}
