// Axis reductions, segment reductions and the graph verbs.
import { graph, groups, upload } from 'segdist/sync';
import { isComplex } from '../data/dtypes.js';
import { makeIds } from '../data/ids.js';
import { noise } from '../data/random.js';
import { makeMatrix } from '../data/values.js';
import { checkArray } from '../measure/check.js';
import { offsetsOf } from '../plain/csr.js';
import { gatherRows, QUANTILE, REDUCERS, softmax, SUMS_WITH } from '../plain/reductions.js';
import { specialise } from '../plain/specialise.js';

/** @import { Spec, Workload } from './index.js' */
/** @import { Layout } from '../plain/reductions.js' */
/** @typedef {Spec & { size: number }} SizedSpec */

/** @type {Record<string, string>} */
const SHORTHANDS = { sum: 'sum', mean: 'mean', var: 'variance', std: 'std' };

const MISSING_SHARE = 0.1;

const floatType = (/** @type {string} */ dtype) =>
  ['float32', 'float16', 'complex64'].includes(dtype) ? Float32Array : Float64Array;

/** @type {Workload['check']} */
const checkEach = (arrays, expected) => arrays.forEach((array, i) => checkArray(array, expected[i]));

/** @type {(value: any, resident: boolean) => any} */
const placed = (value, resident) => (resident ? upload(value) : value);

/**
 * @param {Spec} spec
 * @param {number} rows
 */
async function valuesOf(spec, rows) {
  const x = await makeMatrix(spec, rows, spec.width, spec.op === 'prod' ? 'factors' : 'unit');
  const hole = (/** @type {number} */ value, /** @type {number} */ i) =>
    noise(spec.seed + 4, i) < MISSING_SHARE ? NaN : value;
  return { x: spec.option === 'skipNaN' ? { ...x, data: x.data.map(hole) } : x, width: x.data.length / rows };
}

/**
 * What all the reducing verbs share.
 * @param {Spec} spec
 * @param {number} rows
 * @param {Omit<Layout, 'width'>} grouping
 */
async function reduction(spec, rows, grouping) {
  const { x, width } = await valuesOf(spec, rows);
  const names = (spec.op ?? 'sum').split(',');
  const option = /** @type {keyof SUMS_WITH | undefined} */ (spec.option);
  const loops = names.map((name) =>
    (option ? SUMS_WITH[option] : REDUCERS[name])({ ...grouping, width }, isComplex(x.dtype)),
  );
  const slices = grouping.ids?.length ?? rows;
  const weights =
    option === 'weights'
      ? Float32Array.from({ length: slices }, (_, i) => noise(spec.seed + 5, i))
      : undefined;
  const Result = floatType(x.dtype);
  const stored = (/** @type {any} */ out) =>
    out instanceof Int32Array || out instanceof Result ? out : new Result(out);
  return {
    op: names.length > 1 ? names : names[0],
    own: {
      ...(spec.op === 'quantile' && { q: QUANTILE }),
      ...(option === 'skipNaN' && { skipNaN: true }),
      ...(weights && {
        weights: {
          data: weights,
          shape: grouping.length && grouping.size > 1 ? [grouping.size, grouping.length] : [slices],
        },
      }),
    },
    tensors: [x],
    grouping,
    work: slices * spec.width,
    plain: (/** @type {any[]} */ [values]) => loops.map((loop) => stored(loop(values, weights))),
    check: checkEach,
  };
}

/** @param {SizedSpec} spec */
async function softmaxOver(spec) {
  const { x, width } = await valuesOf(spec, spec.rows);
  const ids = makeIds(spec, spec.rows, spec.size);
  const loop = softmax({ ids, size: spec.size, width }, floatType(x.dtype));
  const plain = (/** @type {any[]} */ [values]) => [loop(values)];
  return { ids, tensors: [x], work: x.data.length, plain, check: checkEach };
}

/** @param {SizedSpec} spec */
async function gatherFrom(spec) {
  const { x, width } = await valuesOf(spec, spec.size);
  const ids = makeIds(spec, spec.rows, spec.size);
  const loop = specialise(gatherRows);
  const plain = (/** @type {any[]} */ [values]) => [loop(values, ids, width)];
  return { ids, tensors: [x], work: spec.rows * spec.width, plain, check: checkEach };
}

const sourcesOf = (/** @type {SizedSpec} */ { seed, rows, size }) => makeIds({ seed: seed + 1 }, rows, size);

/**
 * A graph is built once and used often, so building it counts as preparation.
 * @param {SizedSpec} spec
 * @param {Int32Array} target
 * @returns {Workload['prepare']}
 */
function withGraph(spec, target) {
  const source = sourcesOf(spec);
  return ([x], resident) => [graph({ size: spec.size, source, target }), placed(x, resident)];
}

/**
 * @param {SizedSpec} spec
 * @param {Int32Array} ids
 * @returns {Pick<Workload, 'indexes' | 'prepare'>}
 */
function withGroups({ size }, ids) {
  return {
    indexes: [ids],
    prepare: ([x], resident) => (resident ? [upload(x), groups(ids, { size })] : [x, ids]),
  };
}

/**
 * @param {Int32Array} index
 * @returns {Pick<Workload, 'indexes' | 'prepare'>}
 */
function withIndex(index) {
  return { indexes: [index], prepare: ([x], resident) => [placed(x, resident), placed(index, resident)] };
}

/** @type {Record<string, (spec: SizedSpec) => Promise<Workload>>} */
export const SEGMENT_VERBS = {
  /** The middle axis of [size, rows, width], with outer axes of length 1 left out. */
  async reduce(spec) {
    const { size = 1, rows, width } = spec;
    const { op, own, tensors, ...rest } = await reduction(spec, size * rows, { size, length: rows });
    const shape = size === 1 ? [rows, width] : width === 1 ? [size, rows] : [size, rows, width];
    const axis = size === 1 ? 0 : 1;
    const shorthand = SHORTHANDS[spec.op ?? ''];
    return {
      ...rest,
      tensors: [{ ...tensors[0], shape }],
      prepare: ([x], resident) => [placed(x, resident)],
      call: (api, [x], options) =>
        shorthand
          ? api[shorthand](x, { axis, ...own, ...options })
          : api.reduce(x, op, { axis, ...own, ...options }),
    };
  },

  async scatter(spec) {
    const { size, rows } = spec;
    const ids = makeIds(spec, rows, size);
    const { op, own, ...rest } = await reduction(spec, rows, { size, ids });
    return {
      ...rest,
      ...withGroups(spec, ids),
      call: (api, [x, index], options) => api.scatter(x, index, op, { size, ...own, ...options }),
    };
  },

  async segment(spec) {
    const { size, rows } = spec;
    const offsets = offsetsOf(makeIds(spec, rows, size), size);
    const { op, own, ...rest } = await reduction(spec, rows, { size, offsets });
    return {
      ...rest,
      ...withIndex(offsets),
      call: (api, [x, index], options) => api.segment(x, index, op, { ...own, ...options }),
    };
  },

  async scatterSoftmax(spec) {
    const { ids, ...rest } = await softmaxOver(spec);
    return {
      ...rest,
      ...withGroups(spec, ids),
      call: (api, [x, index], options) => api.scatterSoftmax(x, index, { size: spec.size, ...options }),
    };
  },

  async gather(spec) {
    const { ids, ...rest } = await gatherFrom(spec);
    return { ...rest, ...withIndex(ids), call: (api, [x, index], options) => api.gather(x, index, options) };
  },

  async pool(spec) {
    const { size, rows } = spec;
    const ids = makeIds(spec, rows, size);
    const { op, own, ...rest } = await reduction(spec, rows, { size, ids });
    // As in the other verbs, so that one plain loop serves them all.
    const empty = /\b(min|max|first|last)\b/.test(String(op)) ? { empty: 0 } : {};
    return {
      ...rest,
      prepare: withGraph(spec, ids),
      call: (api, [g, value], options) => api.pool(g, 'target', op, { value, ...empty, ...own, ...options }),
    };
  },

  async broadcast(spec) {
    const { ids, ...rest } = await gatherFrom(spec);
    return {
      ...rest,
      prepare: withGraph(spec, ids),
      call: (api, [g, value], options) => api.broadcast(g, 'target', { value, ...options }),
    };
  },

  async graphSoftmax(spec) {
    const { ids, ...rest } = await softmaxOver(spec);
    return {
      ...rest,
      prepare: withGraph(spec, ids),
      call: (api, [g, value], options) => api.graphSoftmax(g, 'target', { value, ...options }),
    };
  },

  async propagate(spec) {
    const { size, rows } = spec;
    const ids = makeIds(spec, rows, size);
    const { op, own, ...rest } = await reduction(spec, size, { size, ids, source: sourcesOf(spec) });
    return {
      ...rest,
      prepare: withGraph(spec, ids),
      call: (api, [g, value], options) => api.propagate(g, op, { value, ...own, ...options }),
    };
  },
};
