export { topK } from './top-k.js';
