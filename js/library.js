// Everything that the two entry points export. They are thin, so that they share one runtime.
import { blocking, promising } from './runtime/run.js';
import { cdist, pairedDistances, pdist } from './verbs/distance.js';
import { graph, mergeGraphs } from './verbs/graph.js';
import { broadcast, graphSoftmax, pool, propagate } from './verbs/messages.js';
import { pointSet } from './verbs/point-set.js';
import { reduce, reduceBy } from './verbs/reduce.js';
import { knn, knnGraph, radius } from './verbs/search.js';
import { gather } from './verbs/gather.js';
import { groups, scatter, scatterSoftmax, segment } from './verbs/segment.js';
import { upload } from './verbs/upload.js';

export { configure, info } from './runtime/settings.js';
export { factorize, fromBytes, tensor } from './tensor/helpers.js';

/** @type {Record<string, import('./runtime/run.js').Verb<unknown>>} */
const VERBS = {
  reduce,
  sum: reduceBy('sum'),
  mean: reduceBy('mean'),
  variance: reduceBy('var'),
  std: reduceBy('std'),
  scatter,
  segment,
  scatterSoftmax,
  gather,
  groups,
  graph,
  mergeGraphs,
  pool,
  broadcast,
  graphSoftmax,
  propagate,
  cdist,
  pdist,
  pairedDistances,
  knn,
  radius,
  knnGraph,
  pointSet,
  upload,
};

/** @param {typeof blocking<unknown>} run */
function runBy(run) {
  return Object.fromEntries(Object.entries(VERBS).map(([name, verb]) => [name, run(name, verb)]));
}

export const asyncVerbs = runBy(promising);
export const syncVerbs = runBy(blocking);
