// What every distance and search verb does first: read two sets of rows, and agree on their dtype.
import { isWorthStreaming } from '../runtime/inputs.js';
import { convert } from '../tensor/convert.js';
import { float32, float64, uint8 } from '../tensor/dtypes.js';
import { Operand, readReal, sameShape } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_can_stream, sd_measure } from '../wasm/distance.js';
import { checkWidth } from './metrics.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Metric } from './metrics.js'
 */

/** Counts of columns and bits stay exact in float32 up to here. */
const MAX_WIDTH = 2 ** 24;

/**
 * Reads a matrix, or if `lone` allows, one 1-D row.
 * @param {Call} call
 * @param {Metric} metric
 * @param {string} name
 * @param {unknown} input
 * @param {boolean} lone
 */
export function readRows(call, metric, name, input, lone) {
  return checkRows(call, metric, readReal(call, name, input), lone);
}

/**
 * @param {Call} call
 * @param {Metric} metric
 * @param {Operand} rows
 * @param {boolean} lone
 */
export function checkRows(call, metric, rows, lone) {
  const { name, shape, dtype } = rows;
  if (shape.length !== 2 && !(lone && shape.length === 1)) {
    throw call.rangeError(
      `${name} has shape [${shape}], but must have shape [rows, width]${lone ? ' or [width]' : ''}`,
    );
  }
  const packed = metric.name === 'bithamming';
  const widest = packed ? MAX_WIDTH / 8 : MAX_WIDTH;
  checkWidth(call, metric, name, widthOf(rows));
  if (widthOf(rows) > widest || countOf(rows) > SD_MAX_INDEX) {
    throw call.rangeError(`${name} has shape [${shape}], but the limit is [${SD_MAX_INDEX},${widest}]`);
  }
  if (!packed || dtype === uint8) return rows;
  if (!rows.plain)
    throw call.typeError(`${name} is ${dtype.name}, but bithamming takes bits packed in uint8`);
  return new Operand(name, convert(call, rows, uint8), shape, uint8);
}

/** @param {Operand} rows */
export function widthOf({ shape }) {
  return shape[shape.length - 1];
}

/** @param {Operand} rows */
export function countOf({ shape }) {
  return shape.length === 1 ? 1 : shape[0];
}

/** @param {Operand} rows */
function isNarrow({ dtype }) {
  return dtype.bytes <= 2 || dtype === float32;
}

/**
 * The dtype in which rows are measured. Plain numbers take that of the other operand.
 * @param {Operand} x
 * @param {Operand} y
 */
export function measuredAs(x, y) {
  return (isNarrow(x) && (y.plain || isNarrow(y))) || (x.plain && isNarrow(y)) ? float32 : float64;
}

/**
 * @param {Metric} metric
 * @param {Dtype} dtype
 */
export function storedAs(metric, dtype) {
  return metric.name === 'bithamming' ? uint8 : dtype;
}

/** Two sets of rows, and the metric between them. */
export class Measurement {
  /** The addresses of the sources and of V or VI, once they are described. */
  #x = 0;
  #y = 0;
  #parameter = 0;

  /**
   * @param {Call} call
   * @param {Metric} metric
   * @param {Operand} x
   * @param {Operand} y
   * @param {{ dtype: Dtype | undefined, prepared: number }} [set] what a PointSet has made of y
   */
  constructor(call, metric, x, y, set) {
    if (widthOf(x) !== widthOf(y)) {
      throw call.rangeError(
        `${x.name} has rows of width ${widthOf(x)}, but ${y.name} has width ${widthOf(y)}`,
      );
    }
    this.call = call;
    this.metric = metric;
    this.x = x;
    this.y = y;
    this.m = countOf(x);
    this.n = countOf(y);
    this.dtype = set?.dtype ?? measuredAs(x, y);
    this.prepared = set?.prepared ?? 0;
    /** Whether x and y are the very same rows. */
    this.twins = x.data === y.data && x.at === y.at && x.dtype === y.dtype && sameShape(x.shape, y.shape);
  }

  /**
   * @param {Operand} rows
   * @param {boolean} mayStream
   */
  #source(rows, mayStream) {
    const { call } = this;
    if (!mayStream || !isWorthStreaming(rows))
      return call.inputs.resident(rows, storedAs(this.metric, this.dtype));
    call.inputs.streaming = true;
    return call.inputs.streamed(rows);
  }

  /**
   * Describes the inputs. They stream if measuring them takes about one pass.
   * @param {boolean} [paired] whether each row meets only one other
   */
  read(paired = false) {
    const { call, metric } = this;
    const streams = !this.twins && sd_can_stream(metric.code, paired ? 1 : this.m);
    this.#y = this.#source(this.y, streams);
    this.#x = this.twins ? this.#y : this.#source(this.x, streams && paired && this.m > 1);
    if (metric.parameter) this.#parameter = call.inputs.stage(metric.parameter);
  }

  /** Begins the description of a job. */
  describe() {
    const job = this.call.memory.job();
    const { code, p } = this.metric;
    sd_measure(
      job,
      code,
      this.dtype.code,
      widthOf(this.x),
      p,
      this.#parameter,
      this.#x,
      this.m,
      this.#y,
      this.n,
      this.prepared,
    );
    return job;
  }
}
