export { gather } from './gather.js';
export { groups } from './groups.js';
