// Every metric through every kernel that it has, at the sizes where that kernel's loops end.
import { checkCdist, checkPairedDistances, checkSelfDistances } from '../support/distances.js';
import { METRICS_AND_DTYPES } from '../support/metrics.js';
import { forEachProblem } from '../support/properties.js';
import { createProblem, DATA_KINDS } from '../support/rows.js';
import { around, kernelFor, KERNELS, SIZES, verbsWith } from './support/kernels.js';

const { CHAIN_TERMS, MAX_NARROW_WIDTH, MAX_PAIRS, MAX_TILE_COLUMNS, PAIR_CHAIN_VECTORS } = SIZES;
const { PANEL_ROW_BYTES, PLAIN_CHAINS, STRIP_ROWS } = SIZES;
/** A chain counts the bits of this many words of 32, so that a count fits a byte. */
const BIT_CHAIN_WORDS = Math.floor(255 / 8);

/** A problem whose options leave the metric all its kernels. */
function withTameOptions(problem) {
  const { options, x, random } = problem;
  const width = x.shape[1];
  if (options.p) options.p = random.pick([0.25, 0.5, 1.5, 2.7, 3, 7.5, 50]);
  options.VI?.data.forEach((_, at, VI) => (VI[at] = at % (width + 1) ? 0.5 : 1));
  return problem;
}

function widthsFor(kernel, metric, lanes) {
  if (kernel === 'NARROW_PAIRS') return [1, MAX_NARROW_WIDTH];
  const chains = kernel.endsWith('TILES')
    ? [CHAIN_TERMS / 4, CHAIN_TERMS, CHAIN_TERMS * PLAIN_CHAINS, BIT_CHAIN_WORDS * 4, BIT_CHAIN_WORDS * 32]
    : [32, PAIR_CHAIN_VECTORS * lanes, 2 * PAIR_CHAIN_VECTORS * lanes];
  const widths = [...around(2, lanes, lanes + 2, 2 * lanes, ...chains), 2 * CHAIN_TERMS * PLAIN_CHAINS + 1];
  // The cost of mahalanobis is the square of the width.
  const most = metric === 'mahalanobis' ? CHAIN_TERMS + 1 : Infinity;
  return widths.filter((width) => width <= most && (kernel !== 'SUM_PAIRS' || width > MAX_NARROW_WIDTH));
}

const usualWidth = (kernel) => (kernel === 'NARROW_PAIRS' ? MAX_NARROW_WIDTH : 13);

const CASES = METRICS_AND_DTYPES.flatMap(([metric, dtype]) =>
  KERNELS.filter((kernel) => {
    const problem = createProblem({ seed: 1, metric, dtype, m: 5, n: 5, width: usualWidth(kernel) });
    return kernelFor(withTameOptions(problem), kernel) === kernel;
  }).map((kernel) => [metric, dtype, kernel]),
);

test.each(METRICS_AND_DTYPES)('%s in %s has tiles and a pair kernel', (metric, dtype) => {
  const kernels = CASES.filter((own) => own[0] === metric && own[1] === dtype).map((own) => own[2]);
  expect(kernels).toContain('DIRECT_TILES');
  expect(kernels.some((kernel) => kernel.endsWith('PAIRS'))).toBe(true);
});

describe.each(CASES)('%s in %s by %s', (metric, dtype, kernel) => {
  const bytes = dtype === 'float32' ? 4 : 8;
  const common = { metric, dtype, kind: 'clusters', width: usualWidth(kernel) };

  function checkEach(shapes, check) {
    const verbs = verbsWith(kernel);
    forEachProblem(common, shapes, (problem) => check(withTameOptions(problem), { verbs, budget: 4e3 }));
    expect([...verbs.ran]).toEqual([kernel]);
  }

  test('is right on every kind of hard data', () => {
    checkEach(
      DATA_KINDS.map((kind) => ({ kind, m: 7, n: 13 })),
      checkCdist,
    );
  });

  test('is right at every width around a vector or a chain', () => {
    checkEach(
      widthsFor(kernel, metric, 16 / bytes).map((width) => ({ m: 3, n: 5, width })),
      checkCdist,
    );
  });

  test('is right at every count around a strip, a panel, a batch of pairs or a block', () => {
    const counts = around(2, STRIP_ROWS, PANEL_ROW_BYTES / bytes, MAX_PAIRS, MAX_TILE_COLUMNS);
    checkEach(
      counts.flatMap((count) => [
        { m: count, n: 3 },
        { m: 3, n: count },
      ]),
      checkCdist,
    );
  });

  if (kernel.endsWith('PAIRS')) {
    test('is right row against row', () => checkEach([{ m: 23, n: 23 }], checkPairedDistances));
  }
  if (kernel !== 'SKINNY_TILES') {
    test('is right for triangles', () => checkEach([{ m: 0, n: 19 }], checkSelfDistances));
  }
});
