// The one reduction behind the axis, segment and graph verbs. It describes a request to the planner in
// src/reduce/plan.c, brings the inputs in as that asks, and runs its passes.
import { checkIds, Grouping } from '../ids/ids.js';
import { isWorthStreaming } from '../runtime/inputs.js';
import { complex128, float32, float64, realOf, sizeOf } from '../tensor/dtypes.js';
import { Operand } from '../tensor/operand.js';
import { SD_MAX_INDEX, SD_OUTCOME, sd_job_get } from '../wasm/core.js';
import {
  SD_CONVERT,
  SD_HAD_EMPTY,
  SD_NUMBER_ROWS,
  SD_SORT,
  SD_STREAM,
  sd_fold_access,
  sd_plan_fold,
  sd_plan_next_pass,
} from '../wasm/reduce.js';
import { deliverOutputs, makeOutputs, noValuesError } from './outputs.js';
import { weightedNames } from './reducers.js';

/**
 * @import { Csr } from '../ids/ids.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { sd_output } from '../wasm/reduce.js'
 * @import { Reduction } from './reducers.js'
 */

/**
 * Weights or flags, as if concatenated. Each serves `repeat` elements in a row, and after the last they
 * begin again.
 * @typedef {{ operands: Operand[], repeat: number }} Factors
 */

/** The options that are Factors. */
export const FACTORS = /** @type {const} */ (['weights', 'mask']);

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
  /** @type {Factors | undefined} */
  weights;
  /** Whether the weights are plain factors of the values. */
  multiply = false;
  /** @type {Factors | undefined} */
  mask;
  /** @type {Operand | undefined} */
  centre;
  /** Gives the address of an sd_producer, once the rows are sorted. @type {((csr: Csr) => number) | undefined} */
  producer;
  /** The address of the values' source, once that is described. */
  source = 0;
  /** Describes the first pass. */
  plan = sd_plan_fold;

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

  /** @param {{ segments: number, index?: Operand, ignored?: number, grouping?: Grouping }} groups */
  groupBy({ segments, index, ignored = NaN, grouping }) {
    this.segments = segments;
    this.index = index;
    this.ignored = ignored;
    this.grouping = grouping;
  }

  /** The most rows that one result can have. */
  get longest() {
    let rows = this.rows;
    for (const size of this.outer) if (size < 0) rows *= -size;
    return rows;
  }
}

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
 * @param {Dtype} [dtype] to copy JS arrays in as
 */
function concatenate(call, operands, streams, dtype) {
  let source = 0;
  for (let i = operands.length - 1; i >= 0; i--) {
    const operand = operands[i];
    source = streams
      ? call.inputs.streamed(operand, source)
      : call.inputs.resident(operand, operand.inWasm ? undefined : dtype, source);
  }
  return source;
}

/**
 * @param {Call} call
 * @param {Factors} factors
 * @param {number} parts of each value
 * @param {boolean} streams
 */
function describeFactors(call, { operands, repeat }, parts, streams) {
  const period = operands.reduce((sum, { length }) => sum + length, 0);
  return { source: concatenate(call, operands, streams), repeat: repeat * parts, period };
}

/**
 * The address of each q, with its place among the results, in ascending order.
 * @param {Call} call
 * @param {number[]} q
 */
function stageQuantiles(call, q) {
  const pairs = q.map((each, place) => [each, place]).sort((a, b) => a[0] - b[0]);
  return call.inputs.stage(new Operand('q', Float64Array.from(pairs.flat()), [2 * q.length], float64));
}

/**
 * Asks the planner how the inputs are to be given.
 * @param {Fold} fold
 * @param {sd_output[]} outputs
 */
function accessFor(fold, outputs) {
  const { values, dtype, grouping } = fold;
  return sd_fold_access({
    reducers: outputs.reduce((bits, { reducer = 0 }) => bits | (1 << reducer), 0),
    dtype: dtype.code,
    rows: fold.rows,
    width: fold.width * dtype.parts,
    segments: fold.segments,
    has_outer_axes: fold.outer.length > 0,
    has_factors: Boolean(fold.weights ?? fold.mask),
    has_ids: Boolean(grouping ?? fold.index),
    can_stream: values.some(isWorthStreaming),
    gathers: Boolean(grouping?.payload || fold.producer),
    concatenated: values.length > 1,
  });
}

/**
 * Fills the outputs, of which none is empty.
 * @param {Call} call
 * @param {Fold} fold
 * @param {sd_output[]} outputs
 * @param {Partial<Reduction>} [settings]
 * @returns {Steps<boolean>} whether an output that `reports_empty` had a result of no values
 */
export function* foldInto(call, fold, outputs, { reducers, skipNaN = false, correction = 0, q } = {}) {
  const { dtype, outer, grouping, weights, mask, centre, producer } = fold;
  const access = accessFor(fold, outputs);
  const streams = Boolean(access & SD_STREAM);
  const ids = grouping?.ids ?? fold.index;
  call.inputs.streaming ||= streams;
  fold.source = concatenate(call, fold.values, streams, access & SD_CONVERT ? realOf(dtype) : undefined);
  const request = {
    values: fold.source,
    dtype: dtype.code,
    complex: dtype.parts === 2,
    rows: fold.rows,
    width: fold.width * dtype.parts,
    axis_count: outer.length,
    axes: outer.length ? outer.map(Math.abs) : undefined,
    reduced_axes: outer.reduce((bits, size, axis) => bits | (Number(size < 0) << axis), 0),
    segments: fold.segments,
    ids: ids && !(access & SD_SORT) ? concatenate(call, [ids], streams) : 0,
    ignored: grouping ? -1 : fold.ignored,
    offsets: fold.offsets,
    order: 0,
    through: 0,
    producer: 0,
    weights: weights && describeFactors(call, weights, dtype.parts, streams),
    weights_multiply: fold.multiply,
    mask: mask && describeFactors(call, mask, dtype.parts, streams),
    skip_nan: skipNaN,
    correction,
    centre: centre ? call.inputs.stage(centre, float64) : 0,
    q: q ? stageQuantiles(call, q) : 0,
    q_count: q?.length ?? 0,
    output_count: outputs.length,
    outputs,
  };
  if (ids && access & SD_SORT) {
    const groups = grouping ?? Grouping.of(call, ids, fold.segments, fold.ignored);
    const csr = yield* groups.sorted(call, Boolean(access & SD_NUMBER_ROWS || producer));
    const { offsets, order, through } = csr;
    Object.assign(request, { offsets, order, through, producer: producer?.(csr) ?? 0 });
  }
  if (weights)
    call.explainFault = ({ is }) => call.rangeError(`${is()}, but var and std take no negative weights`);
  // Quantiles take a pass after the other reducers, and most of the time.
  if (outputs.length > 1 && reducers?.some(({ traits }) => traits.selects)) call.progress.share = 0.2;
  const job = call.memory.job();
  fold.plan(job, request);
  do yield job;
  while (sd_plan_next_pass(job));
  return Boolean(sd_job_get(job, SD_OUTCOME) & SD_HAD_EMPTY);
}

/**
 * Refuses a reducer that cannot take this fold.
 * @param {Call} call
 * @param {Fold} fold
 * @param {Reduction} reduction
 */
export function checkReducers(call, fold, { reducers }) {
  for (const { name, traits } of reducers) {
    if (fold.weights && !fold.multiply && !traits.takes_weights)
      throw call.typeError(`weights go with ${weightedNames()}, but op has ${name}; mask leaves values out`);
    if ((traits.whole || traits.selects) && fold.longest > SD_MAX_INDEX) {
      throw call.rangeError(
        `${name} takes at most ${SD_MAX_INDEX} values for a result, but here there are ${fold.longest}`,
      );
    }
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
  checkReducers(call, fold, reduction);
  const dtype = (fold.multiply || fold.producer) && fold.dtype.range ? float64 : fold.dtype;
  const { results, outputs, needsValues } = makeOutputs(call, reduction, { dtype, shape, hasFeatures });
  if (sizeOf(shape) > 0 && outputs.length) {
    if (needsValues && fold.rows === 0)
      throw noValuesError(call, needsValues, 'the reduced axes must not be empty');
    if (needsValues && fold.mask) for (const output of outputs) output.reports_empty = true;
    const hadEmpty = yield* foldInto(call, fold, outputs, reduction);
    if (needsValues && hadEmpty)
      throw noValuesError(call, needsValues, 'mask must keep a value for each result');
  } else if (fold.index) {
    checkIds(call, fold.index, fold.segments, 0, fold);
  }
  return yield* deliverOutputs(call, reduction, results);
}
