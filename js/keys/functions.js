export { factorize } from './factorize.js';
