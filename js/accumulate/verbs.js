export { accumulate } from './accumulate.js';
export { accumulator } from './accumulator.js';
