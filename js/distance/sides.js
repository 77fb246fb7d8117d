// What every distance and search verb does first: read its metric and its two sets of rows.
import { float32, float64 } from '../tensor/dtypes.js';
import { sameValues } from '../tensor/operand.js';
import { readMetric, sameMetric } from './metrics.js';
import { RowSet } from './row-set.js';
import { checkRows, checkSameWidth, countOf, measuredAs, readRows, widthOf } from './rows.js';
import { MetricSpace } from './space.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Metric } from './metrics.js'
 * @import { RowSetState } from './row-set.js'
 */

/**
 * @typedef {object} Side
 * @property {string} name
 * @property {number} count
 * @property {number} width
 * @property {boolean} isVector whether it was one row with one axis
 * @property {Operand | undefined} rows
 * @property {RowSetState | undefined} set
 */

/**
 * @typedef {object} Sides
 * @property {Metric} metric
 * @property {MetricSpace} space a set's own, or one that is yet to be prepared
 * @property {Side} x
 * @property {Side} y which is x itself for the very same rows
 */

/**
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 */
function setOf(call, name, input) {
  return input instanceof RowSet ? /** @type {RowSetState} */ (call.use(input, name)) : undefined;
}

/**
 * @param {Operand} rows
 * @returns {Side}
 */
function sideOfRows(rows) {
  const isVector = rows.shape.length === 1;
  return { name: rows.name, count: countOf(rows), width: widthOf(rows), isVector, rows, set: undefined };
}

/**
 * @param {string} name
 * @param {RowSetState} set
 * @returns {Side} of width 0 if the set has none yet
 */
function sideOfSet(name, set) {
  return { name, count: set.size, width: set.space?.width ?? 0, isVector: false, rows: undefined, set };
}

/**
 * @param {Metric} metric
 * @param {Side} x
 * @param {Side} y
 */
function spaceFor(metric, x, y) {
  const own = y.set?.space ?? x.set?.space;
  if (own) return own;
  const rows = x.rows ?? y.rows;
  const dtype = rows ? measuredAs(rows, y.rows ?? rows) : metric.packedBits ? float32 : float64;
  return new MetricSpace(metric, dtype, x.width);
}

/**
 * Either side may be a PointSet.
 * @param {Call} call
 * @param {[name: string, input: unknown] | undefined} first undefined if it is the second again
 * @param {[name: string, input: unknown, allowsVector: boolean]} second a vector is one row
 * @param {unknown} metricName
 * @param {Options} options
 * @returns {Sides}
 */
export function readSides(call, first, [name, input, allowsVector], metricName, options) {
  const [firstName, firstInput] = first ?? [name, input];
  const xSet = setOf(call, firstName, firstInput);
  const ySet = input === firstInput ? xSet : setOf(call, name, input);
  const metric = readMetric(call, metricName, options, (ySet ?? xSet)?.metric);
  if (xSet && xSet.metric !== metric && !sameMetric(xSet.metric, metric)) {
    throw call.typeError(`${firstName} and ${name} are PointSets for different metrics or options`);
  }
  const x = xSet
    ? sideOfSet(firstName, xSet)
    : sideOfRows(readRows(call, metric, firstName, firstInput, first ? true : allowsVector));
  let y = x;
  if (input !== firstInput) {
    y = ySet ? sideOfSet(name, ySet) : sideOfRows(readRows(call, metric, name, input, allowsVector));
    if (x.rows && y.rows && sameValues(x.rows, y.rows)) y = x;
  } else if (x.rows && x.isVector) {
    checkRows(call, metric, x.rows, allowsVector);
  }
  x.width ||= y.width || 1;
  y.width ||= x.width;
  checkSameWidth(call, x, y);
  return { metric, space: spaceFor(metric, x, y), x, y };
}
