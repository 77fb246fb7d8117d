export { kmeans } from './kmeans.js';
