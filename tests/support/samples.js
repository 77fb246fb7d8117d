// Random inputs, drawn to land on both sides of every size at which the kernels change their path.
import { filled } from './random.js';
import { OPS, REDUCERS } from './reducers.js';
import { DTYPES, FLOATS, partsOf, rangeOf, realOf, tensorOf } from './tensors.js';

const { floor, max, min } = Math;
const WIDTHS = [1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 15, 16, 17, 31, 33, 64, 255, 257, 1025, 4096, 4097, 8200];

const WEIGHTED_OPS = [...OPS.filter((op) => REDUCERS[op].weighs), 'count'];

export const randomDtype = (random) => random.pick(random.chance(0.6) ? FLOATS : DTYPES);
export const randomRealDtype = (random) =>
  random.pick(random.chance(0.6) ? FLOATS : DTYPES.filter((dtype) => partsOf(dtype) === 1));

/** From 0 to `most`: either near `most`, or with each order of magnitude as likely as the next. */
export function randomCount(random, most) {
  return random.chance(0.4) ? random.int(most >> 1, most) : floor((most + 2) ** random.next()) - 1;
}

export function randomWidth(random, budget) {
  return random.chance(0.01) ? 0 : random.pick(WIDTHS.filter((width) => width <= max(3, budget / 4)));
}

/** Ways to draw a float, given the random generator and how far the dtype's exponents reach. */
const FLOAT_STYLES = {
  normal: (random) => () => random.normal(),
  tied: (random) => () => random.int(-3, 3),
  nearOne: (random) => () => 1 + random.normal() / 1000,
  offset: (random, wide) => () => (wide ? 1e8 : 1e4) + random.normal(),
  equal: () => () => 0.1,
  rising: () => (i) => i / 7,
  huge: (random, wide) => () => random.uniform(-1, 1) * (wide ? 1.7e308 : 3.3e38),
  large: (random, wide) => () => random.normal() * (wide ? 1e154 : 1e19),
  tiny: (random, wide) => () => random.normal() * (wide ? 1e-300 : 1e-30),
  scattered: (random, wide) => () => random.normal() * 10 ** (random.uniform(-1, 1) * (wide ? 300 : 37)),
  spiky: (random) => () => random.normal() * (random.chance(0.01) ? 1e6 : 1),
};

/** With `tame`, products with weights stay exact and in range. */
export function randomValues(random, dtype, shape, tame = false) {
  const range = rangeOf(dtype);
  if (range) {
    const reach = random.pick([3, 2 ** 40]);
    return tensorOf(dtype, shape, () => random.int(max(range[0], -reach), min(range[1], reach)));
  }
  if (dtype === 'float16') {
    const largest = random.pick([0x7bff, 0x7c01]);
    return tensorOf(dtype, shape, () => random.int(0, largest) | (random.int(0, 1) << 15));
  }
  const style = random.pick(tame ? ['normal', 'tied', 'offset'] : Object.keys(FLOAT_STYLES));
  const draw = FLOAT_STYLES[style](random, realOf(dtype) === 'float64');
  const rate = random.pick([0, 0, 0, 0, 0.0005, 0.02, 0.7]);
  const specials =
    partsOf(dtype) === 2 ? [NaN] : random.pick([[NaN], [NaN], [-Infinity], [NaN, Infinity, -Infinity]]);
  return tensorOf(dtype, shape, (i) => (rate && random.chance(rate) ? random.pick(specials) : draw(i)));
}

export function randomWeights(random, shape) {
  const dtype = random.pick([...FLOATS, 'uint8']);
  const zeros = random.pick([0, 0.3, 0.9]);
  return tensorOf(dtype, shape, () => (random.chance(zeros) ? 0 : random.uniform(0.01, 3)));
}

/** Ids below `size`: uniform, sorted, in runs, or with a hub. */
export function randomIds(random, count, size) {
  const style = random.pick(['uniform', 'sorted', 'runs', 'hub']);
  const switches = style === 'runs' ? random.pick([0.2, 0.05, 0.002]) : 1;
  const hub = random.int(0, size - 1);
  let id = hub;
  const ids = filled(Int32Array, count, () => {
    if (random.chance(switches)) id = style === 'hub' && random.chance(0.8) ? hub : random.int(0, size - 1);
    return id;
  });
  return style === 'sorted' ? ids.sort() : ids;
}

/** An `op` that suits the dtype, and options for it. */
export function randomReduction(random, dtype, { joins = false, weighted = false, allows = () => true }) {
  const candidates = (weighted ? WEIGHTED_OPS : OPS).filter(
    (op) => (partsOf(dtype) === 1 || REDUCERS[op].complex) && allows(op),
  );
  const several = [...new Set(filled(Array, random.int(1, 6), () => random.pick(candidates)))];
  const joinable = several.filter((op) => !REDUCERS[op].int32);
  const options = {};
  if (random.chance(0.35)) options.skipNaN = true;
  if (random.chance(0.3)) options.correction = random.pick([1, 1, 2.5]);
  if (random.chance(0.2)) options.empty = random.pick([7, { mean: 5, max: 100, median: -0.5 }]);
  const joined = joins && joinable.length > 0 && random.chance(0.25);
  const ops = joined ? joinable : random.chance(0.6) ? several.slice(0, 1) : several;
  const q = () => random.pick([0, 1, 0.25, 0.999, random.next()]);
  if (ops.includes('quantile'))
    options.q = joined || random.chance(0.5) ? q() : filled(Array, random.int(1, 9), q);
  return { op: joined ? ops.join('|') : ops === several ? ops : ops[0], options };
}

export function randomMask(random, shape) {
  const dtype = random.pick(['uint8', 'uint8', ...FLOATS]);
  const [kept, no] = [random.pick([0.1, 0.5, 0.99]), dtype === 'uint8' ? 0 : random.pick([0, NaN])];
  return tensorOf(dtype, shape, () => (random.chance(kept) ? random.pick([1, 7]) : no));
}

export function randomOffsets(random, rows, longest) {
  const offsets = [0];
  while (offsets.at(-1) < rows) offsets.push(Math.min(rows, offsets.at(-1) + random.int(0, longest)));
  return offsets;
}
