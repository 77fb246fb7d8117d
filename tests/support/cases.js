// Random calls of the axis and segment verbs, each with about `budget` elements at most.
// A case is { verb, args, expected() }. `hold` takes the handles that it makes.
import { groups } from 'segdist/sync';
import { maybeResident } from './entries.js';
import { filled } from './random.js';
import { REDUCERS } from './reducers.js';
import * as reference from './reference.js';
import * as samples from './samples.js';
import { numbersOf, partsOf, sizeOf, tensorOf } from './tensors.js';

const { abs, ceil, floor, max } = Math;

/** Ids in any integer or float dtype that holds them. */
function asIndex(random, hold, ids, shape = random.pick([[ids.length], [ids.length, 1]])) {
  const dtype = random.pick(['int32', 'int32', 'int64', 'float64', 'float32']);
  return maybeResident(
    random,
    hold,
    tensorOf(dtype, shape, (i) => ids[i]),
  );
}

/** A shape of [outer?, rows, width?], and the axis of its rows. */
function slicedShape(random, budget) {
  const width = samples.randomWidth(random, budget);
  const outer = random.chance(0.3)
    ? [1 + samples.randomCount(random, random.pick([3, ceil(budget / (width + 1) / 8)]))]
    : [];
  const rows = samples.randomCount(random, ceil(budget / max(1, width) / sizeOf(outer)));
  const shape = [...outer, rows, ...(width === 1 && random.chance(0.5) ? [] : [width])];
  const axis = outer.length - (random.chance(0.2) ? shape.length : 0);
  return { shape, axis, rows, joins: shape.length > outer.length + 1 };
}

function segmentCount(random, rows) {
  return 1 + samples.randomCount(random, random.pick([3, rows >> 6, rows >> 3, rows]));
}

/** Weights and a mask, or not, with an `op` and options that go with them. */
function reductionOf(random, dtype, drawShape, traits) {
  const [weighted, masked] = [random.chance(0.25), random.chance(0.25)];
  const allows = (name) => traits.allows?.(name, masked) ?? true;
  const { op, options } = samples.randomReduction(random, dtype, { ...traits, weighted, allows });
  if (weighted) options.weights = samples.randomWeights(random, drawShape());
  if (masked) options.mask = samples.randomMask(random, drawShape());
  return { op, options };
}

/** A shape for the weights or mask of an axis reduction, which can be read in only one way. */
function factorShape(random, shape, reduced) {
  const axes = shape.filter((_, axis) => reduced[axis]);
  if (axes.length === 1 && random.chance(0.5)) return axes;
  const rank = axes.length ? random.int(reduced.indexOf(true) + 1, shape.length) : shape.length;
  return `${shape.slice(0, rank)}` === `${axes}` ? shape : shape.slice(0, rank);
}

export function reduce(random, budget, hold) {
  const rank = random.int(0, 5);
  const shape = [];
  for (let axis = 0; axis < rank; axis++) {
    const room = ceil(budget / max(1, sizeOf(shape)));
    const length =
      axis === rank - 1
        ? samples.randomCount(random, room)
        : random.pick([1, 2, 3, samples.randomWidth(random, room)]);
    shape.splice(random.int(0, axis), 0, length);
  }
  const dtype = samples.randomDtype(random);
  const x = samples.randomValues(random, dtype, shape);
  const along = { keepDims: random.chance(0.3) };
  if (random.chance(0.85)) {
    along.axis = shape.flatMap((_, axis) => (random.chance(0.5) ? [random.pick([axis, axis - rank])] : []));
    along.exclude = random.chance(0.2);
  }
  const reduced = reference.reducedAxes(shape, along);
  const { op, options } = reductionOf(random, dtype, () => factorShape(random, shape, reduced), {
    allows: (name, masked) =>
      (sizeOf(shape) > 0 && !masked) || REDUCERS[name].nothing[reference.REDUCE] !== undefined,
  });
  Object.assign(options, along);
  // Infinite values about a given mean have a test of their own.
  const takesMean = (op === 'var' || op === 'std') && !numbersOf(x).some((value) => abs(value) === Infinity);
  if (takesMean && random.chance(0.4)) {
    const kept = shape.filter((_, axis) => !reduced[axis]);
    options.mean = tensorOf(partsOf(dtype) === 2 ? 'complex128' : 'float64', kept, () => random.normal());
  }
  return {
    verb: 'reduce',
    args: [maybeResident(random, hold, x), op, options],
    expected: () => reference.reduce(x, op, options),
  };
}

export function scatter(random, budget, hold) {
  const { shape, axis, rows, joins } = slicedShape(random, budget);
  const dtype = samples.randomDtype(random);
  const x = samples.randomValues(random, dtype, shape);
  const { op, options } = reductionOf(random, dtype, () => [rows], { joins });
  const grouping = { size: segmentCount(random, rows) };
  const ids = samples.randomIds(random, rows, grouping.size);
  if (random.chance(0.3)) {
    grouping.ignoreIndex = -1;
    const dropped = ids[0];
    for (let i = 0; i < rows; i++) if (ids[i] === dropped || random.chance(0.02)) ids[i] = -1;
  }
  const infersSize = random.chance(0.3);
  const size = infersSize ? ids.reduce((most, id) => max(most, id + 1), 0) : grouping.size;
  if (infersSize) delete grouping.size;
  const index = asIndex(random, hold, ids);
  const [by, rest] = random.chance(0.3) ? [hold(groups(index, grouping)), {}] : [index, grouping];
  return {
    verb: 'scatter',
    args: [maybeResident(random, hold, x), by, op, { ...options, ...rest, axis }],
    expected: () => reference.scatter(x, ids, op, { ...options, axis, size }),
  };
}

export function segment(random, budget, hold) {
  const { shape, axis, rows, joins } = slicedShape(random, budget);
  const dtype = samples.randomDtype(random);
  const x = samples.randomValues(random, dtype, shape);
  const { op, options } = reductionOf(random, dtype, () => [rows], { joins });
  const skew = random.pick([1, 1, 8]);
  const offsets = filled(Int32Array, segmentCount(random, rows) + 1, () =>
    floor((rows + 1) * random.next() ** skew),
  ).sort();
  if (random.chance(0.6)) [offsets[0], offsets[offsets.length - 1]] = [0, rows];
  return {
    verb: 'segment',
    args: [maybeResident(random, hold, x), asIndex(random, hold, offsets), op, { ...options, axis }],
    expected: () => reference.segment(x, offsets, op, { ...options, axis }),
  };
}

export function scatterSoftmax(random, budget, hold) {
  const { shape, axis, rows } = slicedShape(random, budget);
  const x = samples.randomValues(random, samples.randomRealDtype(random), shape);
  const size = segmentCount(random, rows);
  const ids = samples.randomIds(random, rows, size);
  const index = random.chance(0.3) ? hold(groups(ids, { size })) : asIndex(random, hold, ids);
  return {
    verb: 'scatterSoftmax',
    args: [maybeResident(random, hold, x), index, { axis, size }],
    expected: () => reference.scatterSoftmax(x, ids, { axis, size }),
  };
}

export function gather(random, budget, hold) {
  const { shape, axis, rows } = slicedShape(random, budget);
  const dtype = samples.randomDtype(random);
  const x = samples.randomValues(random, dtype, shape);
  const picked = [samples.randomCount(random, random.pick([3, rows])), ...random.pick([[], [1], [2]])];
  const ids = filled(Int32Array, sizeOf(picked), () => random.int(-1, rows - 1));
  return {
    verb: 'gather',
    args: [maybeResident(random, hold, x), asIndex(random, hold, ids, picked), { axis, ignoreIndex: -1 }],
    expected: () => reference.gather(x, ids, { axis, shape: picked }),
  };
}
