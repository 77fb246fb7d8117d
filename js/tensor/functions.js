export { factorize, fromBytes, tensor } from './helpers.js';
