// Which kernel the planner chooses.
import { METRIC_TABLE } from '../../dist/bundlers/node/distance/metrics.js';
import { createProblem } from '../support/rows.js';
import { kernelFor, KERNELS, SIZES } from './support/kernels.js';

const { LEAST_EXPANDED_DEPTH, MAX_CENTRED_WIDTH, MAX_NARROW_WIDTH } = SIZES;
const { MAX_SHORT_WIDTH, MAX_SKINNY, MAX_SKINNY_IF_SHORT } = SIZES;
const MANY = MAX_SKINNY_IF_SHORT + 1;
const identity = (sign) => ({ VI: { data: [1, 0, 0, sign], shape: [2, 2] } });

const CHOICES = [
  ['EXPANDED_TILES', 'euclidean', MANY, MANY, LEAST_EXPANDED_DEPTH],
  ['DIRECT_TILES', 'euclidean', MANY, MANY, LEAST_EXPANDED_DEPTH - 1],
  ['EXPANDED_TILES', 'euclidean', MAX_SKINNY + 1, MANY, MAX_SHORT_WIDTH + 1],
  ['SKINNY_TILES', 'euclidean', MAX_SKINNY, MANY, 64],
  ['SKINNY_TILES', 'dot', 5000, MAX_SKINNY_IF_SHORT, MAX_SHORT_WIDTH],
  ['DIRECT_TILES', 'dot', 5000, MANY, 6],
  ['DIRECT_TILES', 'chebyshev', 40, 40, 6],
  ['SUM_PAIRS', 'euclidean', 1, 1000, MAX_NARROW_WIDTH + 1],
  ['NARROW_PAIRS', 'euclidean', 1, 1000, MAX_NARROW_WIDTH],
  ['SUM_PAIRS', 'cityblock', 1000, 1, 64],
  ['COSINE_PAIRS', 'cosine', 1, 1000, 64],
  ['EXPANDED_TILES', 'cosine', 40, 40, 64],
  ['CENTRED_PAIRS', 'correlation', 1, 3, MAX_CENTRED_WIDTH],
  ['REFERENCE_PAIRS', 'correlation', 1, 3, MAX_CENTRED_WIDTH + 1],
  ['BIT_PAIRS', 'jaccard', 1, 1000, 64],
  ['DIRECT_TILES', 'jaccard', 2, 1000, 64],
  ['SPHERE_PAIRS', 'haversine', 1, 1000, 2],
  ['DIRECT_TILES', 'haversine', 2, 1000, 2],
  ['REFERENCE_PAIRS', 'kl', 1, 1000, 64],
  ['EXPANDED_TILES', 'jensenshannon', 2, 2, 3],
  ['DIRECT_TILES', 'minkowski', 40, 40, 8, { p: 0.25 }],
  ['REFERENCE_PAIRS', 'minkowski', 40, 40, 8, { p: 0.24 }],
  ['EXPANDED_TILES', 'minkowski', 40, 40, 64, { p: 2 }],
  ['DIRECT_TILES', 'mahalanobis', 40, 40, 2, identity(1)],
  ['REFERENCE_PAIRS', 'mahalanobis', 40, 40, 2, identity(-1)],
].map(([kernel, metric, m, n, width, options]) => ({ kernel, metric, m, n, width, options }));

test.each(CHOICES)('$kernel for $metric, $m × $n × $width', ({ kernel, options, ...shape }) => {
  expect(kernelFor({ ...createProblem({ ...shape, seed: 1, dtype: 'float32' }), options })).toBe(kernel);
});

test('every kernel is chosen for some call', () => {
  expect(new Set(CHOICES.map(({ kernel }) => kernel))).toEqual(new Set(KERNELS));
});

test('no kind of metric has two rows, or is passed over', () => {
  const kinds = METRIC_TABLE.map(([kind]) => kind).sort((a, b) => a - b);
  expect(kinds).toEqual([...kinds.keys()]);
});
