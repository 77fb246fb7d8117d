export { configure, info } from './configure.js';
