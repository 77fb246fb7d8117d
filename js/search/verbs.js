export { pointSet } from './point-set.js';
export { knn, knnGraph, radius } from './search.js';
