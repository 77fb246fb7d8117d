export { cdist, pairedDistances, pdist } from './distance.js';
