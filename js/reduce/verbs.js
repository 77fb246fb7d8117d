export { mean, reduce, std, sum, variance } from './reduce.js';
export { scatter, scatterSoftmax, segment } from './segment.js';
