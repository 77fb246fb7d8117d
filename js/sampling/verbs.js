export { farthestPoints } from './farthest.js';
