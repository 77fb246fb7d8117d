export { broadcast } from './broadcast.js';
export { edgeDistances } from './edge-distances.js';
export { graph } from './graph.js';
export { mergeGraphs } from './merge.js';
export { messages } from './messages.js';
export { graphSoftmax, pool } from './pool.js';
export { propagate } from './propagate.js';
