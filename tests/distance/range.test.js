// Distances at the ends of float64, where a sum, a difference or a product on the way leaves the range.
import { cdist, knn, pairedDistances } from 'segdist/sync';
import { createProblem } from '../support/rows.js';
import { KERNELS, verbsWith } from './support/kernels.js';

const MAX = Number.MAX_VALUE;
const LEAST = Number.MIN_VALUE;
const diagonal = (a, b) => ({ VI: { data: [a, 0, 0, b], shape: [2, 2] } });
const copies = (row) => Array(9).fill(row);

function expectClose(values, expected) {
  for (const value of values) {
    if (expected === 0 || !Number.isFinite(expected)) expect(value).toBe(expected);
    else expect(Math.abs(value / expected - 1)).toBeLessThan(1e-10);
  }
}

test.each([
  ['canberra', [1e308, 1], [1e308, 1], {}, 0],
  ['canberra', [MAX, LEAST, 1e308], [-MAX, 3 * LEAST, 1.5e308], {}, 1.7],
  ['braycurtis', [1e308], [1.5e308], {}, 0.2],
  ['braycurtis', [MAX, MAX, 0], [-MAX, 0, MAX], {}, 2],
  ['braycurtis', [MAX, 1e300], [-MAX, 1e300], {}, MAX / 1e300],
  ['braycurtis', [MAX, MAX, 1e10], [MAX, MAX, 0], {}, 1e10 / 4 / MAX],
  ['dot', [1e308, 1e308, -1e308], [1, 1, 1], {}, 1e308],
  ['dot', [2 ** 600, 2 ** 600], [2 ** 600, -(2 ** 600)], {}, 0],
  ['dot', [1e200, 1e200], [-1e200, -1e200], {}, -Infinity],
  ['kl_raft', [1e308], [1e308 / Math.exp(3)], {}, 1.5e308],
  ['seuclidean', [1e308], [-1e308], { V: [1e300] }, 2e158],
  ['seuclidean', [MAX, 3], [-MAX, 0], { V: [Infinity, 1] }, 3],
  ['seuclidean', [1e-200], [0], { V: [LEAST] }, 1e-200 / Math.sqrt(LEAST)],
  ['seuclidean', [1e308], [-1e308], { V: [1] }, Infinity],
  ['euclidean', [3e-200, 4e-200], [0, 0], {}, 5e-200],
  ['euclidean', [0, 0, 0], [0, 0, 1e-170], {}, 1e-170],
  ['euclidean', [1e308, 1e308], [0, 0], {}, Math.SQRT2 * 1e308],
  ['minkowski', [1e200, 1e-200], [0, 0], { p: 0.01 }, 1e200 * (1 + 1e-4) ** 100],
  ['minkowski', [1e300, LEAST], [0, 0], { p: 0.005 }, 1e300 * (1 + LEAST ** 0.005 / 1e300 ** 0.005) ** 200],
  ['minkowski', [LEAST, LEAST], [0, 0], { p: 1 / 2050 }, 2 ** 976],
  ['minkowski', [1e308, 1e308], [0, 0], { p: 3 }, Math.cbrt(2) * 1e308],
  ['minkowski', [1e-320, 1e-300], [0, 0], { p: 0.3 }, (1e-320 ** 0.3 + 1e-300 ** 0.3) ** (1 / 0.3)],
  ['minkowski', [3, 2], [0, 0], { p: 1e300 }, 3],
  ['mahalanobis', [1e170, 1], [0, 0], diagonal(0, 1), 1],
  ['mahalanobis', [1e300, 1e-300], [0, 0], diagonal(0, 4), 2e-300],
  ['mahalanobis', [3e150, 4e-150], [0, 0], diagonal(1e-300, 1e300), 5],
  ['mahalanobis', [1.5, 1.5], [0, 0], { VI: copies([MAX, MAX]).slice(0, 2) }, 3 * Math.sqrt(MAX)],
  ['mahalanobis', [1e308, 0], [-1e308, 0], diagonal(1e-300, 1), 2e158],
  ['mahalanobis', [3e160, 4e160], [0, 0], diagonal(3 * LEAST, 3 * LEAST), 5e160 * Math.sqrt(3 * LEAST)],
  ['mahalanobis', [1e300, 1], [0, 0], diagonal(-1, 1), 0],
])('%s of %j and %j with %j is %d', (metric, x, y, options, expected) => {
  for (const kernel of KERNELS) {
    expectClose(verbsWith(kernel).cdist(copies(x), copies(y), metric, options).data, expected);
  }
  expectClose(pairedDistances(copies(x), copies(y), metric, options).data, expected);
  expectClose(knn(copies(x), copies(y), 2, { metric, ...options }).distances.data, expected);
});

// Scaling both rows by 2^k scales the distance by 2^(k × degree).
describe.each([
  ['euclidean', 1],
  ['cityblock', 1],
  ['chebyshev', 1],
  ['minkowski', 1],
  ['seuclidean', 1],
  ['mahalanobis', 1],
  ['canberra', 0],
  ['braycurtis', 0],
  ['cosine', 0],
  ['correlation', 0],
  ['kl', 0],
  ['jensenshannon', 0],
  ['hellinger', 0],
])('%s', (metric, degree) => {
  test.each([1022, -1000])('keeps its value for rows scaled by 2^%i', (exponent) => {
    const { x, y, options } = createProblem({ seed: 3, metric, dtype: 'float64', m: 20, n: 20, width: 14 });
    const scaled = ({ data, shape }) => ({ data: data.map((value) => value * 2 ** exponent), shape });
    const expected = cdist(x, y, metric, options).data;
    cdist(scaled(x), scaled(y), metric, options).data.forEach((value, i) =>
      expectClose([value], expected[i] * 2 ** (exponent * degree)),
    );
  });
});
