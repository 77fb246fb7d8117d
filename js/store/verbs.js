export { loadPointSet } from './load.js';
export { pointSet } from './point-set.js';
