// Reading rows to measure, and agreeing on their dtype.
import { convert } from '../tensor/convert.js';
import { float32, float64, int8, uint8 } from '../tensor/dtypes.js';
import { Operand, operandAt, readReal, sameShape } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Dtype, TypedArray } from '../tensor/dtypes.js'
 * @import { Metric } from './metrics.js'
 */

/** Counts of columns and bits stay exact in float32 up to here. */
const MAX_WIDTH = 2 ** 24;

/** @param {Operand} rows */
export function widthOf({ shape }) {
  return shape[shape.length - 1];
}

/** @param {Operand} rows */
export function countOf({ shape }) {
  return shape.length === 1 ? 1 : shape[0];
}

/**
 * Reads a matrix, or if `allowsVector`, one 1-D row.
 * @param {Call} call
 * @param {Metric} metric
 * @param {string} name
 * @param {unknown} input
 * @param {boolean} allowsVector
 */
export function readRows(call, metric, name, input, allowsVector) {
  return checkRows(call, metric, readReal(call, name, input), allowsVector);
}

/**
 * @param {Call} call
 * @param {Metric} metric
 * @param {Operand} rows
 * @param {boolean} allowsVector
 */
export function checkRows(call, metric, rows, allowsVector) {
  const { name, shape } = rows;
  if (shape.length !== 2 && !(allowsVector && shape.length === 1)) {
    throw call.rangeError(
      `${name} has shape [${shape}], but must have shape [rows, width]${allowsVector ? ' or [width]' : ''}`,
    );
  }
  return admitRows(call, metric, rows);
}

/**
 * Checks that a metric can measure along an operand's last axis, and gives it in the form that it takes.
 * @param {Call} call
 * @param {Metric} metric
 * @param {Operand} rows
 */
export function admitRows(call, metric, rows) {
  const { name, shape } = rows;
  const width = widthOf(rows);
  if (width === 0) throw call.rangeError(`${name} has rows of width 0, but they must have a value`);
  if (metric.takesPlaces && width !== 2) {
    const order = metric.options.degrees === 'lng,lat' ? 'longitude, latitude' : 'latitude, longitude';
    throw call.rangeError(`${name} has rows of width ${width}, but ${metric.name} takes [${order}]`);
  }
  const { V, VI } = metric.options;
  if (V) checkParameter(call, 'V', V.shape, [width]);
  if (VI) checkParameter(call, 'VI', VI.shape, [width, width]);
  const widest = metric.packedBits ? MAX_WIDTH / 8 : MAX_WIDTH;
  if (width > widest || rows.length / width > SD_MAX_INDEX) {
    throw call.rangeError(`${name} has shape [${shape}], but the limit is [${SD_MAX_INDEX},${widest}]`);
  }
  return metric.packedBits ? asBytes(call, metric, rows) : rows;
}

/**
 * @param {Call} call
 * @param {string} name
 * @param {readonly number[]} shape
 * @param {readonly number[]} needed
 */
function checkParameter(call, name, shape, needed) {
  if (sameShape(shape, needed)) return;
  throw call.rangeError(`${name} has shape [${shape}], but rows of width ${needed[0]} need [${needed}]`);
}

/**
 * Bits packed in bytes of either sign, as uint8.
 * @param {Call} call
 * @param {Metric} metric
 * @param {Operand} rows
 */
function asBytes(call, metric, rows) {
  const { name, shape, dtype, at, store } = rows;
  if (dtype === uint8) return rows;
  if (dtype !== int8 && !rows.plain) {
    throw call.typeError(`${name} is ${dtype.name}, but ${metric.name} takes bits packed in uint8 or int8`);
  }
  if (rows.inWasm && store) return operandAt(name, { at, shape, dtype: uint8, store });
  const values = /** @type {TypedArray} */ (rows.data);
  const signed = dtype === int8 || values.some((value) => value < 0);
  const { buffer, byteOffset, length } = convert(call, rows, signed ? int8 : uint8);
  return new Operand(name, new Uint8Array(buffer, byteOffset, length), shape, uint8);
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
  return metric.packedBits ? uint8 : dtype;
}

/**
 * @param {Call} call
 * @param {{ name: string, width: number }} x
 * @param {{ name: string, width: number }} y
 */
export function checkSameWidth(call, x, y) {
  if (x.width === y.width) return;
  throw call.rangeError(`${x.name} has rows of width ${x.width}, but ${y.name} has width ${y.width}`);
}
