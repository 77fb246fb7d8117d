// The one reduction behind the axis, segment and graph verbs.
import { checkIds, Grouping, intAt } from '../ids/ids.js';
import { isWorthStreaming } from '../runtime/inputs.js';
import { threadCount } from '../runtime/pool.js';
import { complex128, float32, float64, realOf, sizeOf } from '../tensor/dtypes.js';
import { deliver, deliverNamed, makeResult, refuseOut } from '../tensor/results.js';
import { SD_MAX_INDEX, SD_OUTCOME, sd_job_get } from '../wasm/core.js';
import { sd_longest_segment } from '../wasm/index.js';
import {
  SD_GUARD_PRODUCTS,
  SD_KEEP_FINITE,
  SD_OVERFLOWED,
  SD_PRODUCT_LEFT_RANGE,
  SD_UNDERFLOWED,
  sd_fold,
  sd_fold_axis,
  sd_fold_ids,
  sd_fold_offsets,
  sd_fold_output,
  sd_fold_spread,
  sd_fold_weights,
  sd_plan_fold,
  sd_plan_quantiles,
} from '../wasm/reduce.js';
import { emptyOption, NUMPY, resultDtype } from './reducers.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Placed } from '../tensor/resident.js'
 * @import { Csr } from '../ids/ids.js'
 * @import { Reducer, Reduction } from './reducers.js'
 */

/** The results that scale with the values, and can leave their range on the way. */
const SCALED_KINDS = ['sum', 'spread'];
/** Beyond this many bytes of results, resident rows are faster sorted than scattered. */
const CACHE_BYTES = 1 << 20;
/** Results within the first, of rows that take the second or more, may be faster scattered all the same. */
const SHARED_CACHE_BYTES = 12 << 20;
const UNCACHED_BYTES = 32 << 20;
/** Neither driver cuts rows into parts while segments are shorter, with ignored rows counted in their mean. */
const UNCUT_ROWS = 256;
/** Segments of this many rows on average begin to outgrow the first piece of a float32 variance. */
const LONG_SEGMENT = 24;

/** What a verb wants folded: its values as [...outer, rows, width], and how rows find segments. */
export class Fold {
  /** The size of each outer axis, negated if it is reduced. @type {number[]} */
  outer = [];
  segments = 1;
  /** Unchecked ids, and the one to ignore. @type {Operand | undefined} */
  index;
  ignored = NaN;
  /** @type {Grouping | undefined} */
  grouping;
  /** The address of checked offsets. */
  offsets = 0;
  /** As if concatenated. @type {Operand[] | undefined} */
  weights;
  /** How many elements in a row share a weight, and whether weights only multiply. */
  repeat = 1;
  multiply = false;
  /** @type {Operand | undefined} */
  centre;
  /** The addresses of the sources, once they are described. */
  sources = { values: 0, ids: 0, weights: 0, centre: 0 };

  /**
   * @param {Operand[]} values as if concatenated
   * @param {Dtype} dtype that they are read as
   * @param {number} rows
   * @param {number} width
   */
  constructor(values, dtype, rows, width) {
    this.values = values;
    this.dtype = dtype;
    this.rows = rows;
    this.width = width;
  }

  /** The most rows that one result can have. */
  get longest() {
    let rows = this.rows;
    for (const size of this.outer) if (size < 0) rows *= -size;
    return rows;
  }
}

/**
 * The arguments of sd_fold_output.
 * @typedef {object} Output
 * @property {number} code
 * @property {Reducer['kind']} kind
 * @property {number} q
 * @property {number} at
 * @property {Dtype} dtype
 * @property {number} run
 * @property {number} pitch
 * @property {number} nothing
 * @property {number} missing
 */

/** @typedef {Pick<Reduction, 'skipNaN' | 'correction'> & { flags?: number }} Settings */

/**
 * The dtype that several operands are read as together.
 * @param {Call} call
 * @param {Operand[]} operands
 */
export function commonDtype(call, operands) {
  const [first] = operands;
  const odd = operands.find(({ dtype }) => dtype.parts !== first.dtype.parts);
  if (odd)
    throw call.typeError(
      `${odd.name} is ${odd.dtype.name}, but ${first.name} is ${first.dtype.name}; complex and real values cannot be pooled`,
    );
  const dtypes = new Set(operands.map(({ dtype }) => dtype.read));
  if (dtypes.size === 1) return first.dtype.read;
  if (operands.every(({ dtype, plain }) => plain || dtype.read === float32)) return float32;
  return first.dtype.parts === 2 ? complex128 : float64;
}

/**
 * @param {Call} call
 * @param {Operand[]} operands
 * @param {boolean} streams
 * @param {Dtype} [dtype] to stage JS arrays as
 */
function concatenate(call, operands, streams, dtype) {
  let source = 0;
  for (let i = operands.length - 1; i >= 0; i--) {
    const operand = operands[i];
    source = streams
      ? call.inputs.streamed(operand, source)
      : call.inputs.resident(operand, operand.data && dtype, source);
  }
  return source;
}

/**
 * Has rows find their segments by a grouping's ids, rather than in its order.
 * @param {Call} call
 * @param {Fold} fold
 * @param {Grouping} grouping
 */
function foldByIds(call, fold, grouping) {
  fold.sources.ids = call.inputs.resident(grouping.ids);
  fold.ignored = -1;
}

/**
 * Describes the inputs. JS arrays stream if one pass in memory order is all that is needed.
 * @param {Call} call
 * @param {Fold} fold
 * @param {Output[]} outputs
 * @param {Dtype} real the values' precision
 * @returns {Grouping | undefined} the grouping, if rows are to be visited in its order
 */
function readSources(call, fold, outputs, real) {
  const { values, sources, index, weights } = fold;
  const gathers = outputs.some(({ kind }) => kind === 'quantile') || Boolean(fold.grouping?.payload);
  const rowBytes = fold.width * fold.dtype.parts * real.bytes;
  // Streaming by id needs a state for every segment, which for moments can outweigh the values.
  const byId = index !== undefined || fold.grouping !== undefined;
  const stateBytes = byId && outputs.some(({ kind }) => kind === 'spread') ? 4 * rowBytes * fold.segments : 0;
  const streams =
    !gathers && values.some(isWorthStreaming) && stateBytes <= values[0].dtype.bytes * fold.width * fold.rows;
  const cold =
    !streams &&
    !fold.outer.length &&
    values.length === 1 &&
    rowBytes >= 64 &&
    rowBytes * fold.segments > CACHE_BYTES;
  const sorts = byId && (gathers || cold);
  call.inputs.streaming ||= streams;
  sources.values = concatenate(call, values, streams, gathers ? real : undefined);
  if (weights) sources.weights = concatenate(call, weights, streams);
  if (fold.centre) sources.centre = call.inputs.stage(fold.centre, float64);
  if (sorts)
    return fold.grouping ?? Grouping.of(call, /** @type {Operand} */ (index), fold.segments, fold.ignored);
  if (index) sources.ids = streams ? call.inputs.streamed(index) : call.inputs.resident(index);
  if (fold.grouping) foldByIds(call, fold, fold.grouping);
  return undefined;
}

/**
 * @param {Call} call
 * @param {Fold} fold
 * @param {Settings} settings
 * @param {Output[]} outputs
 * @param {Csr | undefined} csr
 * @param {Dtype} arithmetic
 * @param {number} rescue
 */
function describe(call, fold, { skipNaN, correction, flags: more = 0 }, outputs, csr, arithmetic, rescue) {
  const job = call.memory.job();
  const { sources, segments } = fold;
  const { parts } = fold.dtype;
  const flags = Number(skipNaN) | (parts & 2) | more;
  sd_fold(job, sources.values, fold.rows, fold.width * parts, arithmetic.code, flags, rescue);
  for (const size of fold.outer) sd_fold_axis(job, Math.abs(size), size < 0);
  const offsets = csr?.offsets ?? fold.offsets;
  if (offsets) {
    sd_fold_offsets(
      job,
      offsets,
      segments,
      intAt(offsets, 0),
      intAt(offsets, segments),
      csr?.order ?? 0,
      csr?.through ?? 0,
    );
  } else if (sources.ids) {
    sd_fold_ids(job, sources.ids, segments, fold.ignored);
  }
  if (fold.weights) {
    const period = fold.weights.reduce((sum, { length }) => sum + length, 0);
    sd_fold_weights(job, sources.weights, fold.repeat * parts, period, fold.multiply);
  }
  if (outputs.some(({ kind }) => kind === 'spread')) sd_fold_spread(job, correction, sources.centre);
  for (const { code, q, at, dtype, run, pitch, nothing, missing } of outputs) {
    sd_fold_output(job, code, q, at, dtype.code, dtype.parts === 2, run, pitch, nothing, missing);
  }
  if (outputs[0].kind !== 'quantile') sd_plan_fold(job);
  else sd_plan_quantiles(job, offsets ? sd_longest_segment(offsets, segments) : fold.longest);
  return job;
}

/**
 * The dtype in which values are read: float32 also for small integers that are only picked or counted.
 * @param {Fold} fold
 * @param {Output[]} outputs
 */
function precisionOf({ dtype, multiply }, outputs) {
  const isExact = (/** @type {Output} */ output) => output.kind === 'quantile' || output.dtype.range;
  return dtype.bytes <= 2 && !multiply && outputs.every(isExact) ? float32 : realOf(dtype);
}

/**
 * @param {Fold} fold
 * @param {Output[]} outputs
 * @param {Dtype} real the values' precision
 */
function arithmeticOf(fold, outputs, real) {
  // The spread of weighted messages would not survive rounding each to float32. And one column by id
  // fills no vector, so it may as well have the longer pieces of float64.
  const widensSpread =
    fold.multiply || (fold.sources.ids !== 0 && fold.width === 1 && fold.rows > LONG_SEGMENT * fold.segments);
  const widens = outputs.some(({ kind }) => kind === 'product' || (kind === 'spread' && widensSpread));
  return widens ? float64 : real;
}

/**
 * Folds again the outputs that may have left the range of the arithmetic: in float64, then guarded or scaled.
 * @param {Call} call
 * @param {Fold} fold
 * @param {Settings} settings
 * @param {Output[]} outputs
 * @param {Csr | undefined} csr
 * @param {Dtype} arithmetic of the job that raised the alarm
 * @param {number} job where the call describes each job, so always the latest
 * @returns {Steps<void>}
 */
function* refold(call, fold, settings, outputs, csr, arithmetic, job) {
  const affected = outputs.filter(({ kind }) => fold.multiply || SCALED_KINDS.includes(kind));
  if (arithmetic === float32 && affected.length) {
    // Whether a NaN raises the alarm depends on its bits, so the finite results must not depend on that.
    const flags = sd_job_get(job, SD_OUTCOME) === SD_OVERFLOWED ? SD_KEEP_FINITE : 0;
    yield describe(call, fold, { ...settings, flags }, affected, csr, float64, 0);
  }
  const alarms = sd_job_get(job, SD_OUTCOME);
  const products = outputs.filter(({ kind }) => kind === 'product');
  if (alarms & SD_PRODUCT_LEFT_RANGE)
    yield describe(call, fold, { ...settings, flags: SD_GUARD_PRODUCTS }, products, csr, float64, 0);
  // Sums of float32 values alone cannot leave the range of float64.
  if (realOf(fold.dtype) === float32 && !fold.weights && !fold.centre) return;
  for (const kind of SCALED_KINDS) {
    const scaled = outputs.filter((output) => output.kind === kind);
    for (const rescue of [SD_OVERFLOWED, SD_UNDERFLOWED]) {
      if (alarms & rescue && scaled.length)
        yield describe(call, fold, settings, scaled, csr, float64, rescue);
    }
  }
}

/**
 * Whether to pass over an order: one thread reads rows from main memory faster as they lie.
 * This holds only where the two ways add in the same order, as the bits must not depend on the threads.
 * @param {Fold} fold
 * @param {Output[]} outputs
 * @param {Csr} csr
 * @param {Dtype} real the values' precision
 */
function scattersAlike({ rows, segments, width, dtype, weights }, outputs, { offsets, through }, real) {
  const [{ kind, nothing }] = outputs;
  const rowBytes = width * dtype.parts * real.bytes;
  return (
    threadCount() === 1 &&
    outputs.length === 1 &&
    !weights &&
    !through &&
    (kind === 'extreme' || (kind === 'sum' && Number.isFinite(nothing))) &&
    width >= 16 &&
    rowBytes * segments <= SHARED_CACHE_BYTES &&
    rowBytes * rows >= UNCACHED_BYTES &&
    Math.max(sd_longest_segment(offsets, segments), rows / segments) < UNCUT_ROWS
  );
}

/**
 * Fills the outputs, of which none is empty.
 * @param {Call} call
 * @param {Fold} fold
 * @param {Settings} settings
 * @param {Output[]} outputs
 * @returns {Steps<void>}
 */
export function* foldInto(call, fold, settings, outputs) {
  const selects = outputs.some(({ kind }) => kind === 'quantile');
  const folded = selects ? outputs.filter(({ kind }) => kind !== 'quantile') : outputs;
  const real = precisionOf(fold, outputs);
  const grouping = readSources(call, fold, outputs, real);
  const numbered = fold.weights !== undefined || outputs.some(({ kind }) => kind === 'position');
  const csr = grouping && (yield* grouping.sorted(call, numbered));
  if (folded.length) {
    // Quantiles read an order across outer axes, which a fold reads by ids.
    const order = fold.outer.length || (csr && scattersAlike(fold, outputs, csr, real)) ? undefined : csr;
    if (grouping && !order) foldByIds(call, fold, grouping);
    const arithmetic = arithmeticOf(fold, folded, real);
    if (selects) call.progress.share = 0.2;
    const job = describe(call, fold, settings, folded, order, arithmetic, 0);
    yield job;
    if (sd_job_get(job, SD_OUTCOME)) yield* refold(call, fold, settings, folded, order, arithmetic, job);
  }
  if (selects) {
    yield describe(
      call,
      fold,
      settings,
      outputs.filter(({ kind }) => kind === 'quantile'),
      csr,
      real,
      0,
    );
  }
}

/**
 * @param {Call} call
 * @param {Fold} fold
 * @param {Reducer} reducer
 */
function checkReducer(call, fold, { name, kind }) {
  if (fold.weights && !fold.multiply && kind !== 'sum' && kind !== 'count') {
    throw call.typeError(`weights go with sum and mean, but op has ${name}`);
  }
  if ((kind === 'count' || kind === 'position' || kind === 'quantile') && fold.longest > SD_MAX_INDEX) {
    throw call.rangeError(
      `${name} takes at most ${SD_MAX_INDEX} values for a result, but here there are ${fold.longest}`,
    );
  }
}

/**
 * Folds, and gives the results in the form that `op` asks for.
 * @param {Call} call
 * @param {Fold} fold
 * @param {Reduction} reduction
 * @param {number[]} shape of one reducer's result
 * @param {boolean} hasFeatures whether its last axis comes after the segments'
 * @returns {Steps<unknown>}
 */
export function* reduceAs(call, fold, reduction, shape, hasFeatures) {
  const { form, names, reducers, convention } = reduction;
  const read = fold.multiply && fold.dtype.range ? float64 : fold.dtype;
  const size = sizeOf(shape);
  if (form === 'keyed') refuseOut(call);
  const dtypes = reducers.map((reducer) => resultDtype(call, reducer, read));
  /** @type {Placed | undefined} */
  let joined;
  let run = 0;
  if (form === 'joined') {
    if (!hasFeatures)
      throw call.rangeError(
        `'${names.join('|')}' joins along a feature axis, but the values have none after the reduced one`,
      );
    const dtype = dtypes.find(({ parts }) => parts === 2) ?? realOf(read);
    const last = shape[shape.length - 1];
    joined = makeResult(call, [...shape.slice(0, -1), last * names.length], dtype);
    run = last * dtype.parts;
  }
  const results = new Array(reducers.length);
  /** @type {Output[]} */
  const outputs = new Array(reducers.length);
  for (let i = 0; i < reducers.length; i++) {
    const { name, code, kind, nothing } = reducers[i];
    checkReducer(call, fold, reducers[i]);
    const result = joined ?? makeResult(call, i ? [...shape] : shape, dtypes[i]);
    const { dtype } = result;
    const empty = emptyOption(call, reduction, i, dtype);
    const usual = nothing[convention];
    if (usual === undefined && empty === undefined && fold.rows === 0 && size > 0) {
      throw call.rangeError(
        `${name} of no values has no result; ${kind === 'position' ? 'the reduced axes must not be empty' : 'give one with the option empty'}`,
      );
    }
    const infinite = dtype.range && usual !== undefined && !Number.isFinite(usual);
    results[i] = result;
    outputs[i] = {
      code,
      kind,
      q: name === 'median' ? 0.5 : reduction.q,
      at: result.at + i * run * dtype.bytes,
      dtype,
      run,
      pitch: run * names.length,
      nothing: empty ?? (infinite ? dtype.range?.[Number(usual > 0)] : usual) ?? 0,
      missing: empty ?? nothing[NUMPY] ?? (kind === 'position' ? -1 : NaN),
    };
  }
  if (size > 0) yield* foldInto(call, fold, reduction, outputs);
  else if (fold.index) checkIds(call, fold.index, fold.segments, 0, fold);
  if (form !== 'keyed') return yield* deliver(call, results[0]);
  return yield* deliverNamed(
    call,
    results.map((result, i) => [names[i], result]),
  );
}
