import { upload } from 'segdist/sync';

/** @type {import('./index.js').Workload['prepare']} */
export const uploadEach = (inputs, resident) => (resident ? inputs.map((input) => upload(input)) : inputs);
