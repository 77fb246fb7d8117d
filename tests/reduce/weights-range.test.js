// Weights and values of any sizes, against exact arithmetic on whole numbers.
import { graph, mean, propagate, reduce, segment } from 'segdist/sync';
import { withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';
import { filled } from '../support/random.js';
import { BOUNDS } from '../support/reducers.js';

/** Every float64 is a whole number of these. */
const UNIT_BITS = 1074n;

function unitsOf(value) {
  const [bits] = new BigUint64Array(Float64Array.of(Math.abs(value)).buffer);
  const [exponent, fraction] = [bits >> 52n, BigInt.asUintN(52, bits)];
  return BigInt(Math.sign(value)) * (exponent ? ((1n << 52n) | fraction) << (exponent - 1n) : fraction);
}

/** The root of a positive ratio, or the ratio itself, as a float64. */
function numberOf(top, bottom, power = 1) {
  const shift = 2 * Math.round((top.toString(2).length - bottom.toString(2).length) / 2) - 80;
  const leading = Number(shift > 0 ? top / (bottom << BigInt(shift)) : (top << BigInt(-shift)) / bottom);
  return top ? leading ** power * 2 ** ((shift * power) / 2) * 2 ** ((shift * power) / 2) : 0;
}

const total = (terms) => terms.reduce((a, b) => a + b);

/** The weighted mean and deviation of `units` × 2^-bits. */
function exactly(units, weights, bits) {
  const moment = (power) => total(units.map((x, i) => weights[i] * x ** power));
  const [weight, first, second] = [0n, 1n, 2n].map(moment);
  return {
    mean: numberOf(first, weight << bits),
    std: numberOf(second * weight - first ** 2n, (weight ** 2n) << (2n * bits), 0.5),
  };
}

function expectWithinBounds(results, want) {
  for (const [op, bound] of [
    ['mean', BOUNDS.float64.sum],
    ['std', BOUNDS.float64.spread],
  ]) {
    const got = results[op].data[0];
    if (want[op] === Infinity) expect(got).toBe(Infinity);
    else expect(Math.abs(got - want[op])).toBeLessThanOrEqual(bound * want[op] + 2 ** -1022);
  }
}

/** Positive numbers: of one size and maybe far from 0, or of very different sizes. */
function drawSizes(random, count) {
  const size = () => 10 ** random.pick([0, 0, -300, -170, -30, 30, 170, 299]);
  const [common, offset, mixed] = [size(), random.pick([1, 1e8]), random.chance(0.3)];
  return filled(Array, count, () => (mixed ? size() : common) * (offset + random.uniform(0, 1)));
}

test('a weighted mean and deviation keep their bounds', () =>
  forSeeds(150, (random) => {
    const count = random.pick([2, 3, 20, 140]);
    const [x, weights] = [drawSizes(random, count), drawSizes(random, count)];
    const want = exactly(x.map(unitsOf), weights.map(unitsOf), UNIT_BITS);
    expectWithinBounds(reduce(x, ['mean', 'std'], { weights }), want);
  }));

test('the mean and deviation of weighted messages are those of the exact products', () =>
  forSeeds(150, (random) =>
    withHandles((hold) => {
      const size = random.pick([2, 3, 20, 140]);
      const [value, weights] = [drawSizes(random, size), drawSizes(random, size)];
      const g = hold(graph({ size, source: value.map((_, i) => i), target: new Int32Array(size) }));
      const products = value.map((x, i) => unitsOf(x) * unitsOf(weights[i]));
      const want = exactly(
        products,
        products.map(() => 1n),
        2n * UNIT_BITS,
      );
      expectWithinBounds(propagate(g, ['mean', 'std'], { value, weights }), want);
    }),
  ));

test('the retry of one group neither hides an overflow nor loses a small mean', () => {
  const x = Float32Array.of(1e38, ...Array(10).fill(4e37), Infinity);
  expect(segment(x, [0, 11, 12], 'sum', { weights: Array(12).fill(1) }).toArray()).toEqual([
    Infinity,
    Infinity,
  ]);
  expect(mean([2 ** -700, 3 * 2 ** -700], { weights: [1e308, 1e308] }).toArray() / 2 ** -699).toBeCloseTo(
    1,
    13,
  );
});

test('weighted float32 messages are not rounded before they are compared', () =>
  withHandles((hold) => {
    const g = hold(graph({ size: 3, source: [0, 1], target: [2, 2] }));
    const of = (op, values, weights) =>
      propagate(g, op, { value: Float32Array.of(...values, 0), weights }).data[2];
    expect(of('argmax', [1, 1], [1, 1 + 1e-9])).toBe(1);
    expect(of('argmin', [3e38, 2e38], Float32Array.of(2, 2))).toBe(1);
    expect(of('median', [-(2 ** 127), 1.5 * 2 ** 127], [2, 2])).toBe(2 ** 126);
    // Rounding the weight first would give 3.
    expect(of('max', [3, 0], [1 + 5e-8, 1])).toBe(Math.fround(3 + 15e-8));
  }));
