// Points of few columns, laid out in the ways that trouble a k-d tree.
import { filled } from './random.js';

const { floor, round } = Math;

/** Each gives coordinate `axis` of point `i` of `count`, given the generator and the largest exponent. */
const LAYOUTS = {
  scattered: (random) => () => random.uniform(-1, 1),
  sorted: (random, count) => (i, axis) => (axis ? random.uniform(-1, 1) : i / count),
  descending: (random, count) => (i) => 1 - i / count,
  collinear: (random) => (i, axis) => (axis ? 0.25 : random.uniform(-1, 1)),
  gridded: (random, count, width) => {
    const side = Math.ceil(count ** (1 / width));
    return (i, axis) => (floor(i / side ** axis) % side) / 1024;
  },
  duplicated: (random) => () => random.int(0, 2) / 3,
  'all equal': () => () => 0.1,
  'mostly equal': (random) => (i) => (i % 10 ? 0.1 : random.uniform(-1, 1)),
  'far from the origin': (random, count, width, exponent) => () =>
    1 + random.int(0, 50) * 2 ** (exponent > 127 ? -52 : -23),
  'exponentially spread': (random, count, width, exponent) => {
    let power;
    return (i, axis) => {
      if (axis === 0) power = 2 ** random.int(-exponent - 20, exponent);
      return power * random.uniform(-1, 1);
    };
  },
  tiny: (random, count, width, exponent) => () => random.uniform(-1, 1) * 2 ** -round(exponent * 0.6),
  huge: (random, count, width, exponent) => () => random.uniform(-1, 1) * 2 ** exponent * 1.9,
  'partly not finite': (random) => () =>
    random.chance(0.1) ? random.pick([NaN, Infinity, -Infinity]) : random.uniform(-1, 1),
  'first infinite, then finite': (random, count) => (i) => (i < count / 2 ? Infinity : random.uniform(-1, 1)),
  'nearly all NaN': (random, count) => (i) => (i < count - 3 ? NaN : random.uniform(-1, 1)),
  'mostly not finite': (random) => () =>
    random.chance(0.8) ? random.pick([NaN, Infinity, Infinity, -Infinity]) : random.uniform(-1, 1),
};

export const LAYOUT_NAMES = Object.keys(LAYOUTS);

export function createCloud(random, layout, { dtype, count, width }) {
  const single = dtype === 'float32';
  const coordinate = LAYOUTS[layout](random, count, width, single ? 127 : 1023);
  const data = filled(single ? Float32Array : Float64Array, count * width, (at) =>
    coordinate(floor(at / width), at % width),
  );
  return { data, shape: [count, width] };
}

/** The same in degrees, longitude first. The edges of the layout fall on the poles and the date line. */
function createPlaces(random, layout, { dtype, count }) {
  const places = createCloud(random, layout, { dtype, count, width: 2 });
  places.data.forEach((value, at) => {
    const share = Number.isFinite(value) ? Math.max(-1, Math.min(1, value * 1.1)) : NaN;
    places.data[at] = share * (at % 2 ? 90 : 180);
  });
  return places;
}

/** The metrics that a tree can serve, each with a maker of its options. */
const TREE_METRICS = {
  euclidean: () => ({}),
  sqeuclidean: () => ({}),
  cityblock: () => ({}),
  chebyshev: () => ({}),
  minkowski: (random) => ({ p: random.pick([1.01, 1.3, 1.5, 3, 4, 7, 100]) }),
  seuclidean: (random, width) => ({
    V: filled(
      Float64Array,
      width,
      () => 10 ** (random.chance(0.9) ? random.int(-3, 3) : random.int(-300, 300)),
    ),
  }),
  haversine: (random) => ({ degrees: 'lng,lat', unit: random.pick([undefined, 'km', 'm']) }),
};

export const TREE_METRIC_NAMES = Object.keys(TREE_METRICS);

/** A problem for the checks of neighbours.js. Half the time the queries have another layout. */
export function createCloudProblem(
  random,
  { metric, layout, m, n, width = random.pick([1, 2, 2, 3, 3, 5]) },
) {
  const dtype = random.pick(['float32', 'float64']);
  const create = metric === 'haversine' ? createPlaces : createCloud;
  const x = create(random, random.chance(0.5) ? layout : random.pick(LAYOUT_NAMES), {
    dtype,
    count: m,
    width,
  });
  const y = create(random, layout, { dtype, count: n, width });
  return { metric, dtype, x, y, options: TREE_METRICS[metric](random, width), random };
}
