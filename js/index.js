import { asyncVerbs } from './library.js';

export { configure, factorize, fromBytes, info, tensor } from './library.js';

export const {
  reduce,
  sum,
  mean,
  variance,
  std,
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
} = asyncVerbs;
