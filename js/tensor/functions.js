export { fromBytes, tensor } from './helpers.js';
