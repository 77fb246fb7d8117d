// Each reducer by its definition, in float64, with the error that the library may make.
// A cell is the values behind one result: { re, im?, weights?, positions }.

const { abs, ceil, exp, floor, hypot, log, log2, max, min, sqrt } = Math;
const { isFinite, isNaN } = Number;
const [INFINITY, NAN, Doubles] = [Infinity, NaN, Float64Array];

export const BOUNDS = {
  float32: { rounding: 2 ** -24, sum: 1e-5, spread: 1e-4, logsumexp: [3e-5, 1e-6], softmax: 5e-5 },
  float64: { rounding: 2 ** -53, sum: 1e-13, spread: 1e-10, logsumexp: [1e-13, 1e-15], softmax: 2e-13 },
};

/** Neumaier's compensated sum of `term(value, i)`. */
export function total(values, term = (value) => value) {
  let sum = 0;
  let lost = 0;
  for (let i = 0; i < values.length; i++) {
    const value = term(values[i], i);
    const next = sum + value;
    lost += abs(sum) >= abs(value) ? sum - next + value : value - next + sum;
    sum = next;
  }
  return isFinite(sum) ? sum + lost : sum;
}

/** A power of two near the largest finite value. Dividing by it keeps sums and squares in range. */
function unitOf(...lists) {
  let largest = 0;
  for (const list of lists) for (const value of list) if (isFinite(value)) largest = max(largest, abs(value));
  return largest ? 2 ** min(1023, floor(log2(largest))) : 1;
}

function sumOf(values, weights, averages, bounds) {
  const unit = unitOf(values);
  const weightUnit = weights && averages ? unitOf(weights) : 1;
  const term = (value, i) => (value / unit) * (weights ? weights[i] / weightUnit : 1);
  const divisor = !averages ? 1 : weights ? total(weights, (weight) => weight / weightUnit) : values.length;
  const size = total(values, (value, i) => abs(term(value, i)));
  return [(total(values, term) / divisor) * unit, ((bounds.sum * size) / abs(divisor)) * unit];
}

function sums(averages) {
  return ({ re, im, weights }, { bounds }) =>
    (im ? [re, im] : [re]).map((values) => sumOf(values, weights, averages, bounds));
}

/** `shares` are the weights, or all 1. The mean is measured from the value that has the most. */
function squaresOf(values, shares, unit, centre) {
  const origin = centre ?? values[extremeAt(shares, 1)];
  const deviation = (value) => value / unit - origin / unit;
  const mean =
    centre === undefined ? total(values, (value, i) => shares[i] * deviation(value)) / total(shares) : 0;
  return total(values, (value, i) => shares[i] * (deviation(value) - mean) ** 2);
}

function spread(takesRoot) {
  return ({ re, im, weights = re.map(() => 1), centre = [] }, { bounds, correction = 0 }) => {
    const [unit, weightUnit] = [unitOf(re, im ?? [], centre), unitOf(weights)];
    const shares = weights.map((weight) => weight / weightUnit);
    const squares =
      squaresOf(re, shares, unit, centre[0]) + (im ? squaresOf(im, shares, unit, centre[1]) : 0);
    const divisor = total(shares) - correction / weightUnit;
    const scaled = divisor > 0 ? squares / divisor : NAN;
    const value = takesRoot ? sqrt(scaled) * unit : scaled * unit * unit;
    return [[value, scaled && max(bounds.spread * value, 5e-324)]];
  };
}

function product({ re, im }, { bounds }) {
  let [a, b, exponent] = [1, 0, 0];
  for (let i = 0; i < re.length; i++) {
    const unit = unitOf([re[i], im ? im[i] : 0]);
    const [c, d] = [re[i] / unit, im ? im[i] / unit : 0];
    [a, b] = im ? [a * c - b * d, a * d + b * c] : [a * c, 0];
    const rescale = unitOf([a, b]);
    [a, b, exponent] = [a / rescale, b / rescale, exponent + log2(unit) + log2(rescale)];
  }
  const clamped = max(-2040, min(2040, exponent));
  const restore = (value) => value * 2 ** floor(clamped / 2) * 2 ** ceil(clamped / 2);
  const relative = re.length * (im ? 2 : 1) * 2 ** -52 + bounds.rounding;
  const tolerance = max(restore(relative * hypot(a, b)), 5e-324);
  return (im ? [a, b] : [a]).map((part) => [restore(part), tolerance]);
}

/** Where the first NaN is, or else the first extreme. */
function extremeAt(values, sign) {
  let best = 0;
  for (let i = 0; i < values.length; i++) {
    if (isNaN(values[i])) return i;
    if (sign * values[i] > sign * values[best]) best = i;
  }
  return best;
}

function logsumexp({ re }, { bounds }) {
  const peak = re[extremeAt(re, 1)];
  const value = isFinite(peak) ? peak + log(total(re, (x) => exp(x - peak))) : peak;
  return [[value, bounds.logsumexp[0] + bounds.logsumexp[1] * abs(value)]];
}

function quantile({ re }, { bounds, q }) {
  if (re.some(isNaN)) return [[NAN, 0]];
  const sorted = new Doubles(re).sort();
  const position = q * (re.length - 1);
  const [low, high, fraction] = [sorted[floor(position)], sorted[ceil(position)], position % 1];
  if (low === high) return [[low, 0]];
  const tolerance = (bounds.rounding + 2 ** -51) * max(abs(low), abs(high));
  return [[low * (1 - fraction) + high * fraction, tolerance]];
}

export function softmax(values) {
  const peak = values[extremeAt(values, 1)];
  if (peak === -INFINITY) return values.map(() => 0);
  const sum = total(values, (x) => exp(x - peak));
  return values.map((x) => exp(x - peak) / sum);
}

function extreme(sign) {
  return ({ re }) => [[re[extremeAt(re, sign)], 0]];
}

function position(sign) {
  return ({ re, positions }) => [[positions[extremeAt(re, sign)], 0]];
}

function element(at) {
  return ({ re, im }) => (im ? [re, im] : [re]).map((values) => [values.at(at), 0]);
}

/**
 * `of(cell, settings)` gives [value, tolerance] for each part of the result. `nothing` is the result
 * of no values in reduce, scatter and pool; undefined stands for an error.
 */
export const REDUCERS = {
  sum: { of: sums(false), nothing: [0, 0, 0], complex: 2, weighs: true },
  mean: { of: sums(true), nothing: [NAN, 0, 0], complex: 2, weighs: true },
  prod: { of: product, nothing: [1, 1, 1], complex: 2 },
  var: { of: spread(false), nothing: [NAN, 0, 0], complex: 1, weighs: true },
  std: { of: spread(true), nothing: [NAN, 0, 0], complex: 1, weighs: true },
  count: { of: ({ re }) => [[re.length, 0]], nothing: [0, 0, 0], complex: 1, int32: true },
  max: { of: extreme(1), nothing: [undefined, 0, -INFINITY], keepsDtype: true },
  min: { of: extreme(-1), nothing: [undefined, 0, INFINITY], keepsDtype: true },
  max_no_inf: { of: extreme(1), nothing: [0, 0, 0], keepsDtype: true },
  min_no_inf: { of: extreme(-1), nothing: [0, 0, 0], keepsDtype: true },
  argmax: { of: position(1), nothing: [undefined, -1, -1], int32: true },
  argmin: { of: position(-1), nothing: [undefined, -1, -1], int32: true },
  first: { of: element(0), nothing: [undefined, 0, 0], keepsDtype: true, complex: 2 },
  last: { of: element(-1), nothing: [undefined, 0, 0], keepsDtype: true, complex: 2 },
  logsumexp: { of: logsumexp, nothing: [-INFINITY, -INFINITY, -INFINITY] },
  median: { of: (cell, { bounds }) => quantile(cell, { bounds, q: 0.5 }), nothing: [NAN, 0, 0] },
  quantile: { of: quantile, nothing: [NAN, 0, 0] },
};

export const OPS = Object.keys(REDUCERS);
