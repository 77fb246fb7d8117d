// Seeded sets of rows for distances and search, most of them hard in some way.
import { createRandom, filled } from './random.js';
import { STORAGE } from './tensors.js';

const { abs, exp, max, PI } = Math;
const { isFinite } = Number;
const Doubles = Float64Array;

/** Rows that each come from one of a few (or, at times, many) centres. */
function around(random, width, vary) {
  const centres = filled(Array, random.pick([1, 3, 40, 200]), () => filled(Doubles, width, random.normal));
  return () => {
    const centre = random.pick(centres);
    const change = vary();
    return (i) => change(centre[i]);
  };
}

/** Each takes (random, width, dtype) and returns a maker of rows; a row is a function of the column. */
const KINDS = {
  normal: (random) => () => random.normal,
  'whole numbers': (random) => () => () => random.int(-2, 2),
  duplicates: (random, width) => around(random, width, () => (value) => value),
  'near-duplicates': (random, width, dtype) =>
    around(random, width, () => {
      const noise = 10 ** random.uniform(dtype === 'float32' ? -8 : -16, 0);
      return (value) => value * (1 + noise * random.normal());
    }),
  clusters(random, width) {
    const spread = random.pick([0.3, 0.1, 0.03, 1e-3]);
    return around(random, width, () => (value) => value + spread * random.normal());
  },
  multiples: (random, width) =>
    around(random, width, () => {
      const factor = random.pick([1, -1, 3, -0.1]);
      return (value) => value * factor;
    }),
  offset: (random) => () => () => 1e4 + random.normal(),
  'one magnitude'(random, width, dtype) {
    const power =
      random.pick([-30, -22, -15, -9, 9, 15, 19, 30]) * (dtype === 'float64' ? random.pick([1, 4.5]) : 1);
    return () => () => 10 ** power * random.normal();
  },
  'unequal norms'(random) {
    const span = random.pick([2, 30]);
    return () => {
      const scale = 10 ** random.uniform(-span, span);
      return () => scale * random.normal();
    };
  },
  'mixed magnitudes': (random) => () => () => 10 ** random.uniform(-30, 30) * random.normal(),
  'outlier columns'(random, width) {
    const scales = filled(Doubles, width, () => 1);
    for (let i = 0; i < 2; i++) scales[random.int(0, width - 1)] = random.pick([30, 1e3, 1e6]);
    return () => (i) => scales[i] * random.normal();
  },
  sparse(random) {
    const density = random.pick([0.02, 0.2, 0.9]);
    return () => () => (random.chance(density) ? random.normal() : 0);
  },
  peaked: (random, width) =>
    around(random, width, () => {
      const noise = random.pick([0, 1e-4, 1e-2, 1]);
      return (value) => exp(8 * value + noise * random.normal());
    }),
  'zero and constant rows': (random) => () => {
    const constant = random.pick([0, 0.1, -7, undefined, undefined]);
    return () => constant ?? random.normal();
  },
  'NaN and infinite rows': (random, width) => () => {
    const column = random.chance(0.15) ? random.int(0, width - 1) : -1;
    return (i) => (i === column ? random.pick([NaN, NaN, Infinity, -Infinity]) : random.normal());
  },
};

export const DATA_KINDS = Object.keys(KINDS);

/** Moves a row into the metric's domain. */
function admit(metric, row, random) {
  if (metric === 'haversine') {
    if (abs(row[0]) > PI / 2) row[0] = row[0] % 1.5 || 0;
    // An antipode of a row that may be among the others.
    if (random.chance(0.2)) row.set([-row[0], row[1] + PI]);
    if (abs(row[1]) > 2 * PI && isFinite(row[1])) row[1] %= 6;
  } else if (/^kl|jensenshannon|hellinger/.test(metric)) {
    for (let i = 0; i < row.length; i++) row[i] = abs(row[i]);
    if (metric !== 'kl_raft' && row.every((value) => value === 0)) row[0] = 1;
  }
}

/** Positive definite, nearly or wholly singular, indefinite, or not symmetric. */
function inverseCovariance(random, width) {
  const form = random.pick([
    'definite',
    'definite',
    'ill-conditioned',
    'singular',
    'indefinite',
    'asymmetric',
  ]);
  const ridge = { 'ill-conditioned': 1e-12, singular: 0, indefinite: -0.5 }[form] ?? 0.5;
  const [u, v] = [0, 1].map(() => filled(Doubles, width, random.normal));
  const skew = form === 'asymmetric' ? 1 : 0;
  const data = filled(Doubles, width * width, (at) => {
    const j = at % width;
    const i = (at - j) / width;
    return u[i] * u[j] + v[i] * v[j] + skew * (u[i] * v[j] - v[i] * u[j]) + (i === j ? ridge : 0);
  });
  return { data, shape: [width, width] };
}

function metricOptions(metric, random, width) {
  if (metric === 'minkowski') return { p: random.pick([0.05, 0.25, 0.5, 1.5, 3, 3, 7, 50, 1e3, 1e9]) };
  if (metric === 'mahalanobis') return { VI: inverseCovariance(random, width) };
  if (metric !== 'seuclidean') return {};
  const span = random.pick([1, 12]);
  return { V: filled(Doubles, width, () => 10 ** random.uniform(-span, span)) };
}

/** `m` rows x and `n` rows y from one distribution, and options for the metric. */
export function createProblem({ seed, metric, dtype, kind = 'normal', m, n, width: wanted }) {
  const random = createRandom(seed);
  const width = metric === 'haversine' ? 2 : wanted;
  const nextRow = KINDS[kind](random, width, dtype);
  const packed = metric === 'bithamming';
  const [x, y] = [m, n].map((count) => {
    const data = new (packed ? Uint8Array : STORAGE[dtype])(count * width);
    for (let at = 0; at < data.length; at += width) {
      const value = nextRow();
      for (let i = 0; i < width; i++) data[at + i] = packed ? value(i) * 100 : value(i);
      admit(metric, data.subarray(at, at + width), random);
    }
    return { data, shape: [count, width] };
  });
  return { metric, dtype, x, y, options: metricOptions(metric, random, width), random };
}

/** Rows `first` to `end` of a matrix. */
export function sliceRows({ data, shape: [, width] }, first, end) {
  return { data: data.subarray(first * width, end * width), shape: [max(0, end - first), width] };
}

/** Nested arrays as a matrix of some dtype. */
export function matrixOf(rows, dtype) {
  return { data: STORAGE[dtype].from(rows.flat()), shape: [rows.length, rows[0].length] };
}
