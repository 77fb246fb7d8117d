import * as promising from 'segdist';
import { info, linear, upload } from 'segdist/sync';
import { maybeResident } from '../support/entries.js';
import { checkCases } from '../support/property.js';
import { total } from '../support/reducers.js';
import * as samples from '../support/samples.js';
import { FLOATS, numbersOf, sizeOf, tensorOf } from '../support/tensors.js';
import { activate, arithmeticOf, BOUNDS, expectedOf, randomActivation } from './reference.js';

const { abs, ceil, floor } = Math;

function expectedLinear(x, weight, bias, options) {
  const dtype = arithmeticOf(x, weight, bias ?? x);
  const [outputs, inputs] = weight.shape;
  const [xs, weights, biases] = [x, weight, bias].map((each) => each && numbersOf(each));
  const terms = new Float64Array(inputs + 1);
  return expectedOf(dtype, x.shape.with(-1, outputs), (at) => {
    const [row, output] = [floor(at / outputs), at % outputs];
    for (let i = 0; i < inputs; i++) terms[i] = xs[row * inputs + i] * weights[output * inputs + i];
    terms[inputs] = biases?.[output] ?? 0;
    return activate(total(terms), BOUNDS[dtype].relative * total(terms, abs), dtype, options);
  });
}

/** Makes zeros of most of some rows, and of about as much as makes a row sparse in others. */
function thinOut(random, { data, shape }) {
  const inputs = shape.at(-1);
  for (let row = 0; row < data.length; row += inputs) {
    const share = random.pick([0, 0.01, 0.1, 0.5, 0.6, 1]);
    for (let i = 0; i < inputs; i++) if (!random.chance(share)) data[row + i] -= data[row + i];
  }
}

const caseOf = (inputCounts, outputCounts) => (random, budget, hold) => {
  const [inputs, outputs] = [random.pick(inputCounts), random.pick(outputCounts)];
  const rows = samples.randomCount(random, ceil(budget / inputs / (outputs + 1)));
  const leading = random.pick([[rows], [rows], [2, rows >> 1], []]);
  const dtype = random.pick(FLOATS);
  const draw = (shape) =>
    samples.randomValues(random, random.chance(0.85) ? dtype : samples.randomRealDtype(random), shape, true);
  const [x, weight] = [draw([...leading, inputs]), draw([outputs, inputs])];
  const bias = random.chance(0.5) ? draw([outputs]) : undefined;
  if (inputs > 30 && x.dtype !== 'float16' && sizeOf(x.shape) && random.chance(0.6)) thinOut(random, x);
  const options = randomActivation(random);
  const [a, b, c] = [x, weight, bias].map((each) => each && maybeResident(random, hold, each));
  return {
    verb: 'linear',
    args: [a, b, { ...options, bias: c }],
    expected: () => expectedLinear(x, weight, bias, options),
  };
};

test.each([
  ['few inputs and outputs', [1, 2, 3, 6, 17], [0, 1, 2, 4, 7, 8, 9, 17], 3000, 200],
  ['dense and sparse rows', [31, 32, 47, 300, 1433], [1, 4, 5, 8, 19, 32, 75], 150_000, 80],
  ['very long rows', [1025, 4096, 4097, 30_000], [2, 3, 17, 32], 600_000, 12],
  ['several tasks of rows and of columns', [2, 16], [64, 513, 1100], 700_000, 6],
])('agrees with the reference for %s', (_, inputs, outputs, budget, runs) =>
  checkCases(caseOf(inputs, outputs), budget, runs),
);

test.each(FLOATS)('0 × ∞ is NaN in a sparse %s row', (dtype) => {
  const x = tensorOf(dtype, [256], (i) => Number(i === 3));
  const weight = tensorOf(dtype, [32, 256], (i) => (i === 300 ? Infinity : 2));
  expect(linear(x, weight).toArray().slice(0, 3)).toEqual([2, NaN, 2]);
  x.data[255] = NaN;
  expect(
    linear(
      x,
      tensorOf(dtype, [32, 256], () => 0),
    ).toArray(),
  ).toEqual(Array(32).fill(NaN));
});

test.each([
  ['float32', 2 ** 127],
  ['float64', 2 ** 1023],
])('%s terms may overflow where their sum does not', (dtype, big) => {
  const of = (shape, values) => tensorOf(dtype, shape, (i) => values[i]);
  const x = of([3, 2], [1, 2, big, big, big, -Infinity]);
  const weight = of([3, 2], [4, -3, 4, 4, 2 ** -100, 0]);
  expect(linear(x, weight, { bias: of([3], [-big / 2, 0, 0]), activation: 'relu' }).toArray()).toEqual([
    [0, 12, 2 ** -100],
    [big / 2, Infinity, big * 2 ** -100],
    [Infinity, 0, NaN],
  ]);
});

test('resident weights are packed once for each shape and dtype, and the copy goes with them', async () => {
  const used = () => info().memory.used;
  const before = used();
  const weight = upload(tensorOf('float32', [64, 64], (i) => i % 64));
  const uploaded = used();
  const x = new Float32Array(64).fill(1);
  const results = await Promise.all([promising.linear(x, weight), promising.linear(x, weight)]);
  const packed = used();
  expect([...results, linear(x, weight)].map(({ data }) => data[63])).toEqual([2016, 2016, 2016]);
  expect(packed - uploaded).toBeGreaterThanOrEqual(4 * 64 * 64);
  expect(used()).toBe(packed);

  const tall = weight.reshape([128, 32]);
  expect(linear(x.subarray(32), tall).data.slice(0, 2)).toEqual(Float32Array.of(496, 1520));
  expect(linear(Float64Array.from(x), weight).data[0]).toBe(2016);
  for (const handle of [weight, tall]) handle.dispose();
  expect(used()).toBe(before);
});

// prettier-ignore
test.each([
  [[[1, 2], [1, 2]], /weight has shape \[2\].*\[outputs, inputs\]/],
  [[[1], [[1, 2]]], /x has shape \[1\].*2; weight is \[outputs, inputs\]/],
  [[3, [[1]]], /x has shape \[\]/],
  [[[1], [[1]], { bias: [1, 2] }], /bias has shape \[2\], but must have shape \[1\]/],
])('refuses %j', (args, message) => {
  expect(() => linear(...args)).toThrow(RangeError);
  expect(() => linear(...args)).toThrow(message);
});
