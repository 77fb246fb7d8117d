export { add } from './add.js';
export { linear } from './linear.js';
