// The activations in float64, and the documented bounds.

const { abs, exp, expm1, max, min, sqrt, tanh, PI } = Math;

/** The standard normal distribution function: by its series near 0, and by Laplace's continued fraction beyond. */
function normalCdf(x) {
  const a = min(abs(x), 50);
  // The square is split so that its rounding does not reach the exponential.
  const high = Math.fround(a);
  const density = (exp((-high * high) / 2) * exp((-(a - high) * (a + high)) / 2)) / sqrt(2 * PI);
  let rest = a;
  if (a < 2) {
    for (let n = 61; n > 1; n -= 2) rest = a + (rest * a * a) / n;
  } else {
    for (let n = 150; n > 0; n--) rest = a + n / rest;
  }
  const tail = a < 2 ? 0.5 - density * rest : density / rest;
  return x < 0 ? tail : 1 - tail;
}

const sigmoid = (x) => (x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)));

export const ACTIVATIONS = {
  relu: (x) => max(x, 0),
  leaky_relu: (x, slope = 0.01) => (x < 0 ? slope && slope * x : x),
  elu: (x) => (x < 0 ? expm1(x) : x),
  gelu: (x) => max(x, -1e300) * normalCdf(x),
  silu: (x) => max(x, -1e300) * sigmoid(x),
  sigmoid,
  tanh,
};

export const BOUNDS = {
  float32: { relative: 1e-5, absolute: 1e-36, rounding: 2 ** -23 },
  float64: { relative: 1e-13, absolute: 1e-304, rounding: 2 ** -52 },
};

/** Options that name an activation, or none. */
export function randomActivation(random) {
  const activation = random.pick([undefined, undefined, ...Object.keys(ACTIVATIONS)]);
  return activation === 'leaky_relu'
    ? { activation, slope: random.pick([undefined, 0.2, 0, -1]) }
    : { activation };
}

/** The activation of a sum that may be off by `error`, and how far off that may be. No slope passes 1.13. */
export function activate(sum, error, dtype, { activation, slope }) {
  if (!activation) return [sum, error];
  const value = ACTIVATIONS[activation](sum, slope);
  const { relative, absolute } = BOUNDS[dtype];
  return [value, 1.13 * (Number.isFinite(error) ? error : 0) + relative * abs(value) + absolute];
}

/** A tensor as `mismatch` expects it, from a function that gives each element and its tolerance. */
export function expectedOf(dtype, shape, elementAt) {
  const length = shape.reduce((size, n) => size * n, 1);
  const [data, tolerance] = [new Float64Array(length), new Float64Array(length)];
  for (let i = 0; i < length; i++) [data[i], tolerance[i]] = elementAt(i);
  return { dtype, shape, data, tolerance };
}

/** The dtype of arithmetic on typed operands. */
export function arithmeticOf(...operands) {
  return operands.every(({ dtype }) => /^(float32|float16|u?int(8|16))$/.test(dtype)) ? 'float32' : 'float64';
}
