// cdist, pdist and pairedDistances.
import { isWorthStreaming } from '../runtime/inputs.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { deliver, makeResult } from '../tensor/results.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { SD_NO_DISTANCE_KERNEL } from '../wasm/distance.js';
import { SD_CONDENSED, SD_FULL, SD_PAIRED, SD_SYMMETRIC, sd_plan_pairwise } from '../wasm/pairwise.js';
import { METRIC_OPTIONS } from './metrics.js';
import { readSides } from './sides.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Side, Sides } from './sides.js'
 * @import { MetricSpace } from './space.js'
 */

const OPTIONS = computeOptions(...METRIC_OPTIONS);

/**
 * Describes a side as an sd_pairwise_rows. Its rows stream if measuring them takes about one pass.
 * @param {Call} call
 * @param {MetricSpace} space
 * @param {Side} side
 * @param {number} others how many rows each of its own is measured against
 */
function bringIn(call, space, { name, rows, set, count }, others) {
  if (!rows) {
    if (set?.space && set.space.stored !== space.stored) {
      throw call.typeError(
        `${name} is a PointSet in ${set.space.stored.name}, but the other is in ${space.stored.name}`,
      );
    }
    return { source: 0, reader: set && count ? set.reader(call) : 0, count, list: 0 };
  }
  const streams = isWorthStreaming(rows) && space.canStream(others);
  call.inputs.streaming ||= streams;
  const source = streams ? call.inputs.streamed(rows) : call.inputs.resident(rows, space.stored);
  return { source, reader: 0, count, list: 0 };
}

/**
 * Measures into wasm memory.
 * @param {Call} call
 * @param {Sides} sides
 * @param {number} form
 * @param {number} out
 * @param {number} [forced] a kernel, for tests
 * @returns {Steps<number>} the kernel that ran
 */
export function* measure(call, { space, x, y }, form, out, forced = SD_NO_DISTANCE_KERNEL) {
  const paired = form === SD_PAIRED || y.count === 1;
  const ofY = bringIn(call, space, y, x === y ? SD_MAX_INDEX : paired ? 1 : x.count);
  const ofX = x === y ? ofY : bringIn(call, space, x, paired && x.count > 1 ? 1 : SD_MAX_INDEX);
  if (space.hasDomain) {
    if (x.rows) yield* space.check(call, ofX.source, x.count);
    if (y.rows && y !== x) yield* space.check(call, ofY.source, y.count);
  }
  if (!space.prepared) {
    const sample = ofY.source ? ofY : undefined;
    yield* space.prepare(call, { sample, pairs: paired ? 0 : x.count * y.count });
  }
  const job = call.memory.job();
  const pairs = x.isVector ? y.count : x.count;
  const kernel = sd_plan_pairwise(job, { space: space.request, form, x: ofX, y: ofY, pairs, out, forced });
  yield job;
  return kernel;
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
  const sides = readSides(call, ['x', a], ['y', b, true], metricName, readOptions(call, given, OPTIONS));
  const { metric, space, x, y } = sides;
  const shape = x.isVector ? [] : [x.count];
  if (!y.isVector) shape.push(y.count);
  const result = makeResult(call, shape, space.dtype);
  yield* measure(call, sides, x === y && metric.symmetric ? SD_SYMMETRIC : SD_FULL, result.at);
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
  const sides = readSides(
    call,
    undefined,
    ['x', input, false],
    metricName,
    readOptions(call, given, OPTIONS),
  );
  const { metric, space, x } = sides;
  if (!metric.symmetric) throw call.typeError(`${metric.name} is not symmetric; use cdist(x, x)`);
  const result = makeResult(call, [x.count && (x.count * (x.count - 1)) / 2], space.dtype);
  yield* measure(call, sides, SD_CONDENSED, result.at);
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
  const sides = readSides(call, ['x', a], ['y', b, true], metricName, readOptions(call, given, OPTIONS));
  const { space, x, y } = sides;
  if (!x.isVector && !y.isVector && x.count !== y.count) {
    throw call.rangeError(
      `x has ${x.count} rows, but y has ${y.count}; a 1-D operand would be paired with every row`,
    );
  }
  const result = makeResult(
    call,
    x.isVector && y.isVector ? [] : [x.isVector ? y.count : x.count],
    space.dtype,
  );
  yield* measure(call, sides, SD_PAIRED, result.at);
  return yield* deliver(call, result);
}
