// The set that sample.safetensors holds. That file was written once, and every later version must open it.

export const SAMPLE = {
  file: new URL('sample.safetensors', import.meta.url),
  ids: ['ünï', 42, '😀'],
  rows: [
    [127, -3, 0],
    [0.5, -63.5, 1],
    [1, 2, 3],
  ],
  /** What `knn([1, 1, 1], set, 3)` gives. */
  nearest: { ids: ['😀', 42, 'ünï'], indices: [3, 2, 0], distances: [3, 65, 131] },
};
