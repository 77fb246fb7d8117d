// Every metric in plain float64, in forms that do not cancel, with the error that the docs allow.
import { METRIC_TABLE } from '../../dist/bundlers/node/distance/metrics.js';
import { filled } from './random.js';

const { abs, atan2, cos, hypot, log, log1p, max, sin, sqrt, LN2, PI } = Math;
const { isFinite, isNaN } = Number;
const Doubles = Float64Array;
const [INFINITE, NOT_A_NUMBER] = [Infinity, NaN];

const RANGES = {
  float32: { smallest: 2 ** -126, largest: 3.4028234663852886e38 },
  float64: { smallest: 2 ** -1022, largest: Number.MAX_VALUE },
};

/** Neumaier's compensated sum of term(0) … term(count − 1). */
function sum(count, term) {
  let high = 0;
  let low = 0;
  for (let i = 0; i < count; i++) {
    const value = term(i);
    const next = high + value;
    low += abs(high) >= abs(value) ? high - next + value : value - next + high;
    high = next;
  }
  return isFinite(high) ? high + low : high;
}

function largestOf(count, term) {
  let largest = 0;
  for (let i = 0; i < count; i++) largest = max(largest, abs(term(i)));
  return largest;
}

function norm(count, term, p = 2) {
  const largest = largestOf(count, term);
  if (largest === 0 || !isFinite(largest) || p === INFINITE) return largest;
  if (p === 2) return largest * sqrt(sum(count, (i) => (term(i) / largest) * (term(i) / largest)));
  const root = sum(count, (i) => abs(term(i) / largest) ** p) ** (0.5 / p);
  return largest * root * root;
}

const gapNorm = (x, y, p) => norm(x.length, (i) => x[i] - y[i], p);
const ratio = (top, bottom) => (top === 0 ? 0 : top / bottom);
const mapped = (row, change) => filled(Doubles, row.length, (i) => change(row[i]));

function unit(row) {
  const length = norm(row.length, (i) => row[i]);
  return length === 0 ? undefined : mapped(row, (value) => value / length);
}

function centredUnit(row) {
  const shifted = mapped(row, (value) => value - row[0]);
  const mean = sum(row.length, (i) => shifted[i]) / row.length;
  return unit(mapped(shifted, (value) => value - mean));
}

function shares(row) {
  const total = sum(row.length, (i) => row[i]);
  return mapped(row, (value) => value / total);
}

const EARTH_RADII = { km: 6371.0088, m: 6371008.8, mi: 6371.0088 / 1.609344 };

function onSphere(row, { degrees } = {}) {
  const angles = degrees ? mapped(row, (value) => ((value % 360) * PI) / 180) : row;
  const [latitude, longitude] = degrees === 'lng,lat' ? [angles[1], angles[0]] : angles;
  return [cos(latitude) * cos(longitude), cos(latitude) * sin(longitude), sin(latitude)];
}

function angle([a, b, c], [d, e, f]) {
  return atan2(hypot(b * f - c * e, c * d - a * f, a * e - b * d), a * d + b * e + c * f);
}

function cosine(x, y) {
  if (x && y) return gapNorm(x, y) ** 2 / 2;
  return x === y ? 0 : 1;
}

function mixtureTerm(p, q) {
  const t = abs(ratio(p - q, p + q));
  return (p + q) * (t === 1 ? 2 * LN2 : (1 + t) * log1p(t) + (1 - t) * log1p(-t));
}

function klTerm(p, q) {
  if (p === 0) return 0;
  return p * (p / q > 1e-300 && p / q < 1e300 ? log(p / q) : log(p) - log(q));
}

const logOrZero = (value) => (value === 0 ? 0 : log(value));

function bitCount(byte) {
  return byte && (byte & 1) + bitCount(byte >> 1);
}

// The errors allowed, as [relative, absolute].
const UNBOUNDED = { float32: [1e-4, 0], float64: [1e-10, 0] };
const ANGULAR = { float32: [1e-4, 2e-6], float64: [1e-10, 1e-13] };
const KL = { float32: [1e-4, 1e-5], float64: [1e-10, 1e-13] };
const ROOTED = { float32: [1e-4, 1e-5], float64: [1e-10, 1e-9] };
const ARC = { float32: [1e-4, 1e-13], float64: [1e-10, 1e-14] };
const COUNTED = { float32: [1e-6, 0], float64: [1e-14, 0] };
const EXACT = { float32: [0, 0] };
// These are relative to the sum of the terms' sizes.
const SUMMED = { float32: [1e-5, 0], float64: [1e-13, 0] };

function boolean(formula) {
  const distance = (x, y) => {
    const counts = [0, 0, 0, 0];
    for (let i = 0; i < x.length; i++) counts[(x[i] === 0 ? 0 : 1) + (y[i] === 0 ? 0 : 2)]++;
    const [neither, onlyX, onlyY, both] = counts;
    return formula({ neither, onlyX, onlyY, both, one: onlyX + onlyY, width: x.length });
  };
  return { distance, errors: COUNTED, counts: true };
}

const quadraticTerm = (x, y, VI) => (at) => {
  const j = at % x.length;
  const i = (at - j) / x.length;
  return (x[i] - y[i]) * VI.data[at] * (x[j] - y[j]);
};

/**
 * `distance` takes rows that have been through `prepare`. With `size`, the error is relative to that.
 * `counts` marks the metrics that take NaN as a value, `ofGap` those that infinite rows make infinite.
 */
const DEFINITIONS = {
  euclidean: { distance: (x, y) => gapNorm(x, y), ofGap: true },
  sqeuclidean: { distance: (x, y) => gapNorm(x, y) ** 2, ofGap: true },
  cityblock: { distance: (x, y) => sum(x.length, (i) => abs(x[i] - y[i])), ofGap: true },
  chebyshev: { distance: (x, y) => gapNorm(x, y, INFINITE), ofGap: true },
  minkowski: { distance: (x, y, { p }) => gapNorm(x, y, p), ofGap: true },
  canberra: { distance: (x, y) => sum(x.length, (i) => ratio(abs(x[i] - y[i]), abs(x[i]) + abs(y[i]))) },
  braycurtis: {
    distance: (x, y) =>
      ratio(
        sum(x.length, (i) => abs(x[i] - y[i])),
        sum(x.length, (i) => abs(x[i] + y[i])),
      ),
  },
  hamming: {
    distance: (x, y) => sum(x.length, (i) => (x[i] === y[i] ? 0 : 1)) / x.length,
    errors: COUNTED,
    counts: true,
  },
  seuclidean: { distance: (x, y, { V }) => norm(x.length, (i) => (x[i] - y[i]) / sqrt(V[i])), ofGap: true },
  mahalanobis: {
    distance: (x, y, { VI }) => sum(VI.data.length, quadraticTerm(x, y, VI)),
    size(x, y, { VI }) {
      const term = quadraticTerm(x, y, VI);
      return sum(VI.data.length, (at) => abs(term(at)));
    },
    errors: SUMMED,
    finish: (square) => sqrt(max(square, 0)),
  },
  cosine: { prepare: unit, distance: cosine, errors: ANGULAR },
  correlation: { prepare: centredUnit, distance: cosine, errors: ANGULAR },
  dot: {
    distance: (x, y) => sum(x.length, (i) => x[i] * y[i]),
    size: (x, y) => sum(x.length, (i) => abs(x[i] * y[i])),
    errors: SUMMED,
  },
  jaccard: boolean(({ one, both }) => ratio(one, both + one)),
  dice: boolean(({ one, both }) => ratio(one, 2 * both + one)),
  russellrao: boolean(({ both, width }) => (width - both) / width),
  rogerstanimoto: boolean(({ one, width }) => (2 * one) / (width + one)),
  sokalsneath: boolean(({ one, both }) => ratio(2 * one, both + 2 * one)),
  yule: boolean(({ neither, onlyX, onlyY, both }) =>
    ratio(2 * onlyX * onlyY, both * neither + onlyX * onlyY),
  ),
  bithamming: { distance: (x, y) => sum(x.length, (i) => bitCount(x[i] ^ y[i])), errors: EXACT },
  haversine: {
    prepare: onSphere,
    distance: (x, y, { unit } = {}) => angle(x, y) * (EARTH_RADII[unit] ?? 1),
    errors: ARC,
  },
  kl: { prepare: shares, distance: (p, q) => sum(p.length, (i) => klTerm(p[i], q[i])), errors: KL },
  jensenshannon: {
    prepare: shares,
    distance: (p, q) =>
      sqrt(
        max(
          0,
          sum(p.length, (i) => mixtureTerm(p[i], q[i])),
        ) / 4,
      ),
    errors: ROOTED,
  },
  hellinger: {
    prepare: (row) => mapped(shares(row), sqrt),
    distance: (p, q) => gapNorm(p, q) / sqrt(2),
    errors: ROOTED,
  },
  kl_raft: {
    distance: (x, y) => sum(x.length, (i) => x[i] * (logOrZero(x[i]) - logOrZero(y[i]))) / 2,
    size: (x, y) => sum(x.length, (i) => x[i] * (1 + abs(logOrZero(x[i])) + abs(logOrZero(y[i])))),
    errors: SUMMED,
  },
};

/** From the library's own table, so that a new metric is tested as soon as it is there. */
export const METRICS = METRIC_TABLE.map(([, name]) => name);
export const isSymmetric = (metric) => !metric.startsWith('kl');

/** Each metric with each dtype that it gives. */
export const METRICS_AND_DTYPES = METRICS.flatMap((metric) =>
  (metric === 'bithamming' ? ['float32'] : ['float32', 'float64']).map((dtype) => [metric, dtype]),
);

export function rowOf({ data, shape: [, width] }, i) {
  return data.subarray(i * width, (i + 1) * width);
}

/** Returns `judge(i, j, got)`, which says what is wrong with `got` as d(x[i], y[j]), if anything. */
export function createJudge({ metric, dtype, x, y, options }) {
  const definition = DEFINITIONS[metric];
  if (!definition) throw new Error(`${metric} needs a definition in tests/support/metrics.js`);
  const { prepare = (row) => row, finish = (value) => value, errors = UNBOUNDED } = definition;
  const relative = errors[dtype][0];
  const absolute = errors[dtype][1] * (EARTH_RADII[options?.unit] ?? 1);
  const { smallest, largest } = RANGES[dtype];
  const signed = metric === 'dot' || metric === 'kl_raft';
  const most = metric === 'cosine' || metric === 'correlation' ? 2 : INFINITE;
  const zeroIfSame = metric !== 'dot' && metric !== 'russellrao';

  const [xRow, yRow] = [x, y].map((matrix) => {
    const known = [];
    const read = (raw) => ({
      raw,
      peak: largestOf(raw.length, (i) => raw[i]),
      prepared: prepare(raw, options),
    });
    return (i) => (known[i] ??= read(rowOf(matrix, i)));
  });

  /** The least and the most that the distance may be; NaN for NaN, and undefined where anything goes. */
  function allowed(a, b) {
    const peak = max(a.peak, b.peak);
    if (!isFinite(peak) && !definition.counts) {
      if (isNaN(peak)) return [NOT_A_NUMBER, NOT_A_NUMBER];
      if (!definition.ofGap) return undefined;
    }
    if (zeroIfSame && isFinite(peak) && a.raw.every((value, i) => value === b.raw[i])) return [0, 0];
    const exact = definition.distance(a.prepared, b.prepared, options);
    if (!isFinite(exact)) return [exact, exact];
    const error = relative * (definition.size?.(a.raw, b.raw, options) ?? exact) + absolute;
    const underflow = abs(finish(exact)) < smallest ? smallest : 0;
    const [low, high] = [finish(exact - error) - underflow, finish(exact + error) + underflow];
    const beyond = (value) => (abs(value) > largest ? value * INFINITE : value);
    return [beyond(signed ? low : max(low, 0)), beyond(high > most ? most : high)];
  }

  return (i, j, got) => {
    const range = allowed(xRow(i), yRow(j));
    if (!range || (isNaN(range[0]) ? isNaN(got) : got >= range[0] && got <= range[1])) return undefined;
    return `d(x[${i}], y[${j}]) is ${got}, but must lie in ${range[0]} … ${range[1]}`;
  };
}
