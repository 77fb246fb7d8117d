import { add } from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { createRandom } from '../support/random.js';
import { FLOATS, tensorOf } from '../support/tensors.js';
import { activate, ACTIVATIONS, expectedOf } from './reference.js';

const LIMITS = {
  relu: [0, Infinity],
  leaky_relu: [-Infinity, Infinity],
  elu: [-1, Infinity],
  gelu: [0, Infinity],
  silu: [0, Infinity],
  sigmoid: [0, 1],
  tanh: [-1, 1],
};

describe.each(FLOATS)('in %s', (dtype) => {
  const random = createRandom(1);
  const exponents = dtype === 'float32' ? 127 : 1023;
  // Where the formulas change, where the tails underflow, and every order of magnitude.
  const draws = [
    () => random.uniform(-1, 1),
    () => random.uniform(-40, 40),
    () => random.uniform(-0.75, 0.75) * exponents,
    () => random.uniform(-2, 2) * 2 ** random.int(-exponents, exponents),
  ];
  const x = tensorOf(dtype, [20_003], (i) => draws[i % draws.length]());

  test.each(Object.keys(ACTIVATIONS))('%s keeps its bound', (activation) => {
    const expected = expectedOf(dtype, x.shape, (i) => activate(x.data[i], 0, dtype, { activation }));
    expect(mismatch(add(x, 0, { activation }), expected)).toBeUndefined();
  });

  test.each(Object.entries(LIMITS))('%s has its limits at ±∞, and keeps NaN', (activation, limits) => {
    const ends = tensorOf(dtype, [3], (i) => [-Infinity, Infinity, NaN][i]);
    // Adding 0 makes 0 of -0.
    expect([...add(ends, 0, { activation }).data].map((y) => y + 0)).toEqual([...limits, NaN]);
  });
});

test('leaky_relu with a slope of 0 is relu, also at −∞', () => {
  expect(add([-Infinity, 2], 0, { activation: 'leaky_relu', slope: 0 }).toArray()).toEqual([0, 2]);
});

test.each([
  [{ activation: 'swish' }, TypeError, /unknown activation 'swish'.*silu/],
  [{ activation: 'relu', slope: 0.2 }, TypeError, /slope goes with .*leaky_relu/],
  [{ activation: 'leaky_relu', slope: 1e39 }, RangeError, /slope is 1e\+39.*float32/],
])('refuses %j', (options, kind, message) => {
  expect(() => add(Float32Array.of(1), 0, options)).toThrow(kind);
  expect(() => add(Float32Array.of(1), 0, options)).toThrow(message);
});
