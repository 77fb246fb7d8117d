export { cdist, pairedDistances, pdist } from './pairwise.js';
