import { add } from 'segdist/sync';
import { maybeResident } from '../support/entries.js';
import { checkCases, SCALES } from '../support/property.js';
import * as samples from '../support/samples.js';
import { numbersOf } from '../support/tensors.js';
import { activate, arithmeticOf, BOUNDS, expectedOf, randomActivation } from './reference.js';

const { abs, ceil } = Math;

function randomCase(random, budget, hold) {
  const width = samples.randomWidth(random, budget);
  const shape = [random.int(1, 2), samples.randomCount(random, ceil(budget / (width + 1))), width];
  const dtypes = [samples.randomRealDtype(random), samples.randomRealDtype(random)];
  const x = samples.randomValues(random, dtypes[0], shape, true);
  const y = samples.randomValues(random, random.pick(dtypes), shape.slice(random.int(0, 3)), true);
  const options = { scale: random.pick([undefined, -1, 0, 1.1]), ...randomActivation(random) };
  const [dtype, xs, ys] = [arithmeticOf(x, y), numbersOf(x), numbersOf(y)];
  return {
    verb: 'add',
    args: [maybeResident(random, hold, x), maybeResident(random, hold, y), options],
    expected: () =>
      expectedOf(dtype, shape, (i) => {
        const scaled = (options.scale ?? 1) * ys[i % ys.length];
        return activate(
          xs[i] + scaled,
          2 * BOUNDS[dtype].rounding * (abs(xs[i]) + abs(scaled)),
          dtype,
          options,
        );
      }),
  };
}

test.each(SCALES)('agrees with the reference on %s', (_, budget, runs) =>
  checkCases(randomCase, budget, runs),
);

test('plain numbers take the dtype of the other operand', () => {
  expect([add(Float32Array.of(1), 2).dtype, add([1], Int8Array.of(1)).dtype, add([1], 2).dtype]).toEqual([
    'float32',
    'float32',
    'float64',
  ]);
  expect(() => add(Float32Array.of(1), 1e39)).toThrow(/y is 1e\+39, which float32/);
});

test('a product may overflow where the sum does not', () => {
  expect(add(Float32Array.of(2 ** 127), 2 ** 127, { scale: -2 }).toArray()).toEqual([-(2 ** 127)]);
  expect(add([2 ** 1023, 1], [2 ** 1023, Infinity], { scale: -2 }).toArray()).toEqual([
    -(2 ** 1023),
    -Infinity,
  ]);
});

test('refuses a y that is not shaped like the last axes of x', () => {
  expect(() => add([[1], [2]], [1, 2])).toThrow(/y has shape \[2\].*\[2,1\], or its last axes/);
  expect(() => add([1, 2], [[1, 2]])).toThrow(RangeError);
});
