// The one reduction behind the axis, segment and graph verbs. It describes a request to the planner in
// src/reduce/plan.c, brings the inputs in as that asks, and runs its passes.
import { checkIds, Grouping } from '../ids/ids.js';
import { isWorthStreaming } from '../runtime/inputs.js';
import { complex128, float32, float64, realOf, sizeOf } from '../tensor/dtypes.js';
import { Operand } from '../tensor/operand.js';
import { SD_MAX_INDEX, SD_OUTCOME, sd_job_get } from '../wasm/core.js';
import {
  SD_CAN_STREAM,
  SD_CONVERT,
  SD_GATHERS,
  SD_HAS_IDS,
  SD_IN_PIECES,
  SD_MET_EMPTY,
  SD_NUMBER_ROWS,
  SD_SORT,
  SD_STREAM,
  sd_fold_access,
  sd_plan_fold,
  sd_plan_next_pass,
} from '../wasm/reduce.js';
import { deliverOutputs, makeOutputs, noValuesError } from './outputs.js';

/**
 * @import { Csr } from '../ids/ids.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { sd_fold_request, sd_output } from '../wasm/reduce.js'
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
 * @param {Factors | undefined} factors
 * @param {number} parts
 */
function describeFactors(factors, parts) {
  if (!factors) return undefined;
  const period = factors.operands.reduce((sum, { length }) => sum + length, 0);
  return { source: 0, repeat: factors.repeat * parts, period };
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
 * The request, as far as it is known before the inputs are brought in.
 * @param {Fold} fold
 * @param {sd_output[]} outputs
 * @param {Partial<Reduction>} settings
 * @returns {sd_fold_request}
 */
function requestOf(fold, outputs, { skipNaN = false, correction = 0, q }) {
  const { dtype, outer } = fold;
  return {
    values: 0,
    dtype: dtype.code,
    complex: dtype.parts === 2,
    rows: fold.rows,
    width: fold.width * dtype.parts,
    axis_count: outer.length,
    axes: outer.map(Math.abs),
    reduced_axes: outer.reduce((bits, size, axis) => bits | (Number(size < 0) << axis), 0),
    segments: fold.segments,
    ids: 0,
    ignored: fold.grouping ? -1 : fold.ignored,
    offsets: fold.offsets,
    order: 0,
    through: 0,
    producer: 0,
    weights: describeFactors(fold.weights, dtype.parts),
    weights_multiply: fold.multiply,
    mask: describeFactors(fold.mask, dtype.parts),
    skip_nan: skipNaN,
    correction,
    centre: 0,
    q: 0,
    q_count: q?.length ?? 0,
    output_count: outputs.length,
    outputs,
  };
}

/**
 * Brings the inputs in as the planner asks, and adds them to the request.
 * @param {Call} call
 * @param {Fold} fold
 * @param {sd_fold_request} request
 * @returns {Steps<void>}
 */
function* addInputs(call, fold, request) {
  const { values, index, grouping, weights, mask, centre, producer } = fold;
  const access = sd_fold_access(
    request,
    (values.some(isWorthStreaming) ? SD_CAN_STREAM : 0) |
      (index || grouping ? SD_HAS_IDS : 0) |
      (grouping?.payload || producer ? SD_GATHERS : 0) |
      (values.length > 1 ? SD_IN_PIECES : 0),
  );
  const streams = Boolean(access & SD_STREAM);
  call.inputs.streaming ||= streams;
  request.values = fold.source = concatenate(
    call,
    values,
    streams,
    access & SD_CONVERT ? realOf(fold.dtype) : undefined,
  );
  if (weights && request.weights) request.weights.source = concatenate(call, weights.operands, streams);
  if (mask && request.mask) request.mask.source = concatenate(call, mask.operands, streams);
  if (centre) request.centre = call.inputs.stage(centre, float64);
  if (!(access & SD_SORT)) {
    const ids = grouping?.ids ?? index;
    if (ids) request.ids = concatenate(call, [ids], streams);
    return;
  }
  const groups = grouping ?? Grouping.of(call, /** @type {Operand} */ (index), fold.segments, fold.ignored);
  const csr = yield* groups.sorted(call, Boolean(access & SD_NUMBER_ROWS || producer));
  request.offsets = csr.offsets;
  request.order = csr.order;
  request.through = csr.through;
  request.producer = producer?.(csr) ?? 0;
}

/**
 * Fills the outputs, of which none is empty.
 * @param {Call} call
 * @param {Fold} fold
 * @param {sd_output[]} outputs
 * @param {Partial<Reduction>} [settings]
 * @returns {Steps<boolean>} whether an output that `reports_empty` had a result of no values
 */
export function* foldInto(call, fold, outputs, settings = {}) {
  const request = requestOf(fold, outputs, settings);
  if (settings.q) request.q = stageQuantiles(call, settings.q);
  yield* addInputs(call, fold, request);
  if (fold.weights)
    call.explainFault = ({ is }) => call.rangeError(`${is()}, but var and std take no negative weights`);
  // Quantiles take a pass after the other reducers, and most of the time.
  const selects = settings.reducers?.map(({ traits }) => traits.selects);
  if (selects?.includes(true) && selects.includes(false)) call.progress.share = 0.2;
  const job = call.memory.job();
  fold.plan(job, request);
  do yield job;
  while (sd_plan_next_pass(job));
  return Boolean(sd_job_get(job, SD_OUTCOME) & SD_MET_EMPTY);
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
      throw call.typeError(
        `weights go with sum, mean, var and std, but op has ${name}; mask leaves values out`,
      );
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
    const metEmpty = yield* foldInto(call, fold, outputs, reduction);
    if (needsValues && metEmpty)
      throw noValuesError(call, needsValues, 'mask must keep a value for each result');
  } else if (fold.index) {
    checkIds(call, fold.index, fold.segments, 0, fold);
  }
  return yield* deliverOutputs(call, reduction, results);
}
