// What each verb should return, in the form that `mismatch` takes. Tensors are { data, shape, dtype }.
import { filled } from './random.js';
import { BOUNDS, REDUCERS, softmax, total } from './reducers.js';
import { numbersOf, partsOf, rangeOf, readAs, realOf, sizeOf } from './tensors.js';

const { floor } = Math;
const { isNaN } = Number;
const [List, NAN] = [Array, NaN];
/** The columns of a reducer's `nothing`. */
export const [REDUCE, SCATTER, POOL] = [0, 1, 2];

function keepWhere(cell, keeps) {
  const kept = { ...cell };
  for (const key of ['re', 'im', 'weights', 'positions']) kept[key] = cell[key]?.filter((_, i) => keeps(i));
  return kept;
}

function reduceCell(op, all, settings, { nothing, missing }) {
  const weighs = all.weights && REDUCERS[op].weighs;
  const weighed = weighs ? keepWhere(all, (i) => all.weights[i] !== 0) : all;
  if (weighed.re.length === 0) return nothing;
  const { re, im } = weighed;
  const cell = settings.skipNaN ? keepWhere(weighed, (i) => !isNaN(re[i]) && !isNaN(im?.[i])) : weighed;
  if (cell.re.length === 0) return missing;
  if (weighs && op === 'mean' && total(cell.weights) === 0) return nothing;
  return REDUCERS[op].of(cell, settings);
}

function resultDtype(op, dtype) {
  const { int32, keepsDtype, complex } = REDUCERS[op];
  if (int32) return 'int32';
  return keepsDtype || (complex === 2 && partsOf(dtype) === 2) ? readAs(dtype) : realOf(dtype);
}

/** The results for no values, and for values that were all skipped. */
function standIns(op, dtype, column, options) {
  const { nothing, int32, complex } = REDUCERS[op];
  const empty = int32 ? undefined : typeof options.empty === 'object' ? options.empty[op] : options.empty;
  const [lowest, highest] = rangeOf(dtype) ?? [-Infinity, Infinity];
  const inParts = (value) => [value, isNaN(value) && complex === 2 ? NAN : 0].map((part) => [part, 0]);
  return {
    nothing: inParts(empty ?? Math.min(highest, Math.max(lowest, nothing[column]))),
    missing: inParts(empty ?? nothing[REDUCE] ?? (int32 ? -1 : NAN)),
  };
}

/** The reducers `ops`, side by side along the last axis. */
function reduceCells({ cells, shape, dtype: input, column }, ops, dtype, options) {
  const settings = { ...options, bounds: BOUNDS[realOf(input)] };
  const parts = partsOf(dtype);
  const run = shape.at(-1) ?? 1;
  const data = new Float64Array(cells.length * ops.length * parts);
  const tolerance = new Float64Array(data.length);
  ops.forEach((op, k) => {
    const otherwise = standIns(op, dtype, column, options);
    cells.forEach((cell, i) => {
      const result = reduceCell(op, cell, settings, otherwise);
      const at = ((floor(i / run) * ops.length + k) * run + (i % run)) * parts;
      for (let part = 0; part < parts; part++)
        [data[at + part], tolerance[at + part]] = result[part] ?? [0, 0];
    });
  });
  const joined = ops.length > 1 ? [...shape.slice(0, -1), run * ops.length] : shape;
  return { dtype, shape: joined, data, tolerance };
}

/** Several results, along a new last axis. */
function stack(results) {
  const [{ dtype, shape, data }, count] = [results[0], results.length];
  const interleaved = (key) =>
    filled(Float64Array, data.length * count, (i) => results[i % count][key][floor(i / count)]);
  return { dtype, shape: [...shape, count], data: interleaved('data'), tolerance: interleaved('tolerance') };
}

function applyOp(layout, op, options) {
  if (Array.isArray(op)) return Object.fromEntries(op.map((name) => [name, applyOp(layout, name, options)]));
  if (op === 'quantile' && Array.isArray(options.q))
    return stack(options.q.map((q) => applyOp(layout, op, { ...options, q })));
  const ops = op.split('|');
  const dtypes = ops.map((name) => resultDtype(name, layout.dtype));
  const dtype =
    ops.length === 1 ? dtypes[0] : (dtypes.find((each) => partsOf(each) === 2) ?? realOf(layout.dtype));
  return reduceCells(layout, ops, dtype, options);
}

/** Deals the elements of x out to `count` cells. `cellOf(i)` is negative for one that is left out. */
function deal(x, count, { cellOf, positionOf, weightOf, flagOf }) {
  const numbers = numbersOf(x);
  const parts = partsOf(x.dtype);
  const cells = filled(List, count, () => ({
    re: [],
    im: parts === 2 ? [] : undefined,
    weights: weightOf && [],
    positions: [],
    seen: 0,
  }));
  for (let i = 0; i < numbers.length / parts; i++) {
    const at = cellOf(i);
    if (at < 0) continue;
    const cell = cells[at];
    const position = positionOf ? positionOf(i) : cell.seen++;
    if (flagOf && !flagOf(i)) continue;
    cell.positions.push(position);
    cell.re.push(numbers[i * parts]);
    cell.im?.push(numbers[i * parts + 1]);
    cell.weights?.push(weightOf(i));
  }
  return cells;
}

/** Whether each axis is reduced. */
export function reducedAxes(shape, { axis, exclude = false }) {
  const named = [axis ?? []].flat().map((each) => (each + shape.length) % shape.length);
  return shape.map((_, each) => axis === undefined || named.includes(each) !== exclude);
}

/** The weight or flag of each element, where each serves `repeat` in a row. */
function factorsOf(factors, repeat) {
  const numbers = numbersOf(factors);
  return (i) => numbers[floor(i / repeat) % numbers.length];
}

export function reduce(x, op, options = {}) {
  const reduced = reducedAxes(x.shape, options);
  const kept = x.shape.map((length, axis) => (reduced[axis] ? 1 : length));
  const shape = options.keepDims ? kept : kept.filter((_, axis) => !reduced[axis]);
  const cellOf = (i) => {
    let cell = 0;
    for (let axis = kept.length - 1, stride = 1, rest = i; axis >= 0; stride *= kept[axis--]) {
      if (!reduced[axis]) cell += (rest % x.shape[axis]) * stride;
      rest = floor(rest / x.shape[axis]);
    }
    return cell;
  };
  const [weightOf, flagOf] = [options.weights, options.mask].map((factors) => {
    if (!factors) return undefined;
    const alongAxis = factors.shape.length === 1 && reduced.filter(Boolean).length === 1;
    return factorsOf(
      factors,
      sizeOf(x.shape.slice(alongAxis ? reduced.indexOf(true) + 1 : factors.shape.length)),
    );
  });
  const cells = deal(x, sizeOf(shape), { cellOf, weightOf, flagOf });
  if (options.mean) {
    const [centres, parts] = [numbersOf(options.mean), partsOf(x.dtype)];
    cells.forEach((cell, i) => (cell.centre = centres.subarray(i * parts, (i + 1) * parts)));
  }
  return applyOp({ cells, shape, dtype: x.dtype, column: REDUCE }, op, options);
}

/** How the elements of x find their results, given an id for each slice (negative: none). */
function bySlice(x, ids, { axis = 0, size }) {
  const along = (axis + x.shape.length) % x.shape.length;
  const width = sizeOf(x.shape.slice(along + 1));
  const sliceOf = (i) => floor(i / width) % ids.length;
  const cellOf = (i) => {
    const id = ids[sliceOf(i)];
    return id < 0 ? -1 : (floor(i / width / ids.length) * size + id) * width + (i % width);
  };
  return { shape: x.shape.with(along, size), sliceOf, cellOf };
}

export function scatter(x, ids, op, options, column = SCATTER) {
  const { shape, sliceOf, cellOf } = bySlice(x, ids, options);
  const width = sizeOf(x.shape.slice((((options.axis ?? 0) + x.shape.length) % x.shape.length) + 1));
  // A mask may have several heads for each slice.
  const [weightOf, flagOf] = [options.weights, options.mask].map(
    (factors) => factors && factorsOf(factors, (width * ids.length) / factors.data.length),
  );
  const cells = deal(x, sizeOf(shape), { cellOf, positionOf: sliceOf, weightOf, flagOf });
  return applyOp({ cells, shape, dtype: x.dtype, column }, op, options);
}

export function segment(x, offsets, op, options = {}) {
  const ids = new Int32Array(x.shape.at(options.axis ?? 0)).fill(-1);
  for (let id = 0; id + 1 < offsets.length; id++) ids.fill(id, offsets[id], offsets[id + 1]);
  return scatter(x, ids, op, { ...options, size: offsets.length - 1 });
}

export function scatterSoftmax(x, ids, options) {
  const { shape, cellOf } = bySlice(x, ids, options);
  const data = new Float64Array(x.data.length);
  for (const { re, positions } of deal(x, sizeOf(shape), { cellOf, positionOf: (i) => i })) {
    softmax(re).forEach((share, i) => (data[positions[i]] = share));
  }
  const dtype = realOf(x.dtype);
  const relative = BOUNDS[dtype].softmax;
  return { dtype, shape: x.shape, data, tolerance: data.map((share) => share && relative * share + 5e-324) };
}

export function gather(x, ids, { axis = 0, shape: picked = [ids.length] } = {}) {
  const along = (axis + x.shape.length) % x.shape.length;
  const shape = x.shape.toSpliced(along, 1, ...picked);
  const [numbers, slices] = [numbersOf(x), x.shape[along]];
  const width = sizeOf(x.shape.slice(along + 1)) * partsOf(x.dtype);
  const data = filled(Float64Array, sizeOf(shape) * partsOf(x.dtype), (i) => {
    const id = ids[floor(i / width) % ids.length];
    return id < 0 ? 0 : numbers[(floor(i / width / ids.length) * slices + id) * width + (i % width)];
  });
  return { dtype: readAs(x.dtype), shape, data };
}

/** The rows of several tensors in turn, in the dtype that they are read as together. */
export function concatenate(tensors) {
  const dtypes = new Set(tensors.map(({ dtype }) => readAs(dtype)));
  const [first] = dtypes;
  const dtype = dtypes.size === 1 ? first : partsOf(first) === 2 ? 'complex128' : 'float64';
  const shape = tensors[0].shape.with(
    0,
    total(tensors, (each) => each.shape[0]),
  );
  const data = new Float64Array(sizeOf(shape) * partsOf(dtype));
  let at = 0;
  for (const each of tensors) {
    data.set(numbersOf(each), at);
    at += each.data.length;
  }
  return { dtype, shape, data };
}

/** The values on each edge, times its weights: [edges] or [edges, heads]. */
export function weighMessages(messages, weights) {
  const factors = numbersOf(weights);
  const repeat = messages.data.length / factors.length;
  return {
    dtype: rangeOf(messages.dtype) ? 'float64' : messages.dtype,
    shape: messages.shape,
    data: messages.data.map((value, i) => value * factors[floor(i / repeat)]),
  };
}
