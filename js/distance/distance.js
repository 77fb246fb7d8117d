// cdist, pdist and pairedDistances.
import { computeOptions, readOptions } from '../runtime/options.js';
import { readSides } from '../search/sides.js';
import { deliver, makeResult } from '../tensor/results.js';
import { SD_CONDENSED, SD_FULL, SD_SYMMETRIC, sd_matrix, sd_paired } from '../wasm/distance.js';
import { METRIC_OPTIONS } from './metrics.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Measurement } from './measure.js'
 */

const OPTIONS = computeOptions(...METRIC_OPTIONS);

/**
 * @param {Measurement} measurement
 * @param {number} form
 * @param {number} out
 */
export function describeMatrix(measurement, form, out) {
  measurement.read();
  const job = measurement.describe();
  sd_matrix(job, form, out);
  return job;
}

/**
 * @param {Measurement} measurement
 * @param {number} count
 * @param {number} out
 */
function describePairs(measurement, count, out) {
  measurement.read(true);
  const job = measurement.describe();
  sd_paired(job, count, out);
  return job;
}

/**
 * @param {Call} call
 * @param {unknown} a
 * @param {unknown} b
 * @param {unknown} metricName
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* cdist(call, a, b, metricName, given) {
  const { measurement } = readSides(
    call,
    ['x', a],
    ['y', b, true],
    metricName,
    readOptions(call, given, OPTIONS),
  );
  const { x, y, m, n } = measurement;
  const shape = x.shape.length === 2 ? [m] : [];
  if (y.shape.length === 2) shape.push(n);
  const result = makeResult(call, shape, measurement.dtype);
  if (n === 1) yield describePairs(measurement, m, result.at);
  else
    yield describeMatrix(
      measurement,
      measurement.twins && measurement.metric.symmetric ? SD_SYMMETRIC : SD_FULL,
      result.at,
    );
  return yield* deliver(call, result);
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} metricName
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* pdist(call, input, metricName, given) {
  const { measurement } = readSides(
    call,
    undefined,
    ['x', input, false],
    metricName,
    readOptions(call, given, OPTIONS),
  );
  const { n, metric } = measurement;
  if (!metric.symmetric) throw call.typeError(`${metric.name} is not symmetric; use cdist(x, x)`);
  const result = makeResult(call, [n && (n * (n - 1)) / 2], measurement.dtype);
  yield describeMatrix(measurement, SD_CONDENSED, result.at);
  return yield* deliver(call, result);
}

/**
 * @param {Call} call
 * @param {unknown} a
 * @param {unknown} b
 * @param {unknown} metricName
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* pairedDistances(call, a, b, metricName, given) {
  const { measurement } = readSides(
    call,
    ['x', a],
    ['y', b, true],
    metricName,
    readOptions(call, given, OPTIONS),
  );
  const { x, y, m, n } = measurement;
  const [loneX, loneY] = [x.shape.length === 1, y.shape.length === 1];
  if (!loneX && !loneY && m !== n)
    throw call.rangeError(`x has ${m} rows, but y has ${n}; a 1-D operand would meet every row`);
  const count = loneX ? n : m;
  const result = makeResult(call, loneX && loneY ? [] : [count], measurement.dtype);
  yield describePairs(measurement, count, result.at);
  return yield* deliver(call, result);
}
