export { graph, mergeGraphs } from './graph.js';
export { broadcast, graphSoftmax, pool, propagate } from './messages.js';
