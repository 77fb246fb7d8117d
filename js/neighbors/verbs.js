export { radiusGraph } from './graphs.js';
export { knnGraph } from './knn-graph.js';
