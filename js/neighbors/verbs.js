export { knnGraph, radiusGraph } from './graphs.js';
