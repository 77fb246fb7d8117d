export { knn } from './knn.js';
export { radius } from './radius.js';
