// The rows of the race against other libraries.

/**
 * @typedef {object} Row
 * @property {Omit<import('../workloads/index.js').Spec, 'seed'>} spec
 * @property {string[]} peers those that are fastest on it, or close
 * @property {{ e2e?: number, resident?: number }} targets speed-ups over the best peer, on one thread: from typed
 *   arrays to a typed array, and with the data in wasm memory
 * @property {boolean} [small] measures the cost of a call, through segdist/sync, and stays out of the mean
 */

export const MODES = /** @type {const} */ (['e2e', 'resident']);
export const TARGET_MEAN = 2;

/** @type {(spec: Row['spec'], peers: string, e2e?: number, resident?: number) => Row} */
const row = (spec, peers, e2e, resident) => ({ spec, peers: peers.split(' '), targets: { e2e, resident } });

const WIDE = { rows: 1e6, width: 64, size: 1e5 };
const NARROW = { rows: 1e7, width: 1, size: 1e3 };
const AXIS_0 = { verb: 'reduce', rows: 4096, width: 4096 };
const AXIS_1 = { verb: 'reduce', size: 4096, rows: 4096, width: 1 };
const PAIRS = { verb: 'cdist', queries: 2000, rows: 2000, width: 128 };
const SEARCH = { verb: 'knn', op: 'cosine', rows: 1e5, width: 384, k: 10 };

/** @type {Record<string, Row>} */
export const ROWS = {
  'scatter-sum-64': row({ verb: 'scatter', op: 'sum', ...WIDE }, 'plain tfjs ort', 2, 2.5),
  'scatter-mean-64': row({ verb: 'scatter', op: 'mean', ...WIDE }, 'plain tfjs ort', 2, 2.5),
  'scatter-max-64': row({ verb: 'scatter', op: 'max', ...WIDE }, 'plain ort', 1.8),
  'scatter-sum-1': row({ verb: 'scatter', op: 'sum', ...NARROW }, 'plain tfjs', 1.2),
  'scatter-mean-1': row({ verb: 'scatter', op: 'mean', ...NARROW }, 'plain', 1.4),
  'segment-mean-64': row({ verb: 'segment', op: 'mean', ...WIDE }, 'plain tfjs', 1.8, 1.3),
  'propagate-mean-64': row({ verb: 'propagate', op: 'mean', ...WIDE }, 'plain tfjs', 2, 1.8),
  'mean-axis0': row({ ...AXIS_0, op: 'mean' }, 'plain tfjs ort jax', 2, 1.2),
  'mean-axis1': row({ ...AXIS_1, op: 'mean' }, 'plain jax', 2, 1),
  'variance-axis0': row({ ...AXIS_0, op: 'var' }, 'plain ort jax', 3, 3),
  'variance-axis1': row({ ...AXIS_1, op: 'var' }, 'plain jax', 2, 1.5),
  'cdist-euclidean': row({ ...PAIRS, op: 'euclidean' }, 'tfjs ort jax', 1.7),
  'cdist-cosine': row({ ...PAIRS, op: 'cosine' }, 'tfjs ort jax', 1.7),
  'cdist-kl': row({ ...PAIRS, op: 'kl' }, 'tfjs ort jax', 1.6),
  'cdist-cityblock': row({ ...PAIRS, op: 'cityblock' }, 'ort jax', 3),
  'cdist-jensenshannon': row({ ...PAIRS, op: 'jensenshannon', queries: 500 }, 'ort jax', 6),
  'knn-200': row({ ...SEARCH, queries: 200 }, 'tfjs ort jax numpy-ts', undefined, 3),
  'knn-1': row({ ...SEARCH, queries: 1 }, 'tfjs ort jax numpy-ts', 3, 3),
  'small-scatter': {
    ...row({ verb: 'scatter', op: 'sum', rows: 100, width: 8, size: 10 }, 'plain tfjs', 0.4),
    small: true,
  },
  'small-cdist': {
    ...row({ verb: 'cdist', op: 'euclidean', queries: 8, rows: 8, width: 16 }, 'plain ort', 0.4),
    small: true,
  },
};
