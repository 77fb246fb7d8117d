/**
 * Large calls that between them use each family of kernels.
 * @type {Omit<import('./index.js').Spec, 'seed'>[]}
 */
export const TYPICAL_CALLS = [
  { verb: 'reduce', op: 'var', rows: 4096, width: 2048 },
  { verb: 'scatter', op: 'mean', rows: 2e5, width: 64, size: 2e4 },
  { verb: 'propagate', op: 'max', rows: 5e5, width: 64, size: 5e4 },
  { verb: 'cdist', op: 'euclidean', queries: 2000, rows: 2000, width: 128 },
  { verb: 'cdist', op: 'jensenshannon', queries: 300, rows: 1000, width: 128 },
  { verb: 'knn', op: 'cosine', queries: 300, rows: 4e4, width: 128, k: 10 },
];
