import { checkRows, Measurement, readRows, widthOf } from '../distance/measure.js';
import { readMetric } from '../distance/metrics.js';
import { PointSet } from './point-set.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Options } from '../checks/arguments.js'
 * @import { Points } from './point-set.js'
 */

/**
 * Reads the two sides of a distance or search verb. The second may be a PointSet.
 * @param {Call} call
 * @param {[name: string, input: unknown] | undefined} first undefined if it is the second again
 * @param {[name: string, input: unknown, lone: boolean]} second `lone` allows a 1-D row
 * @param {unknown} metricName
 * @param {Options} options
 */
export function readSides(call, first, [name, input, lone], metricName, options) {
  const points = input instanceof PointSet ? /** @type {Points} */ (call.use(input, name)) : undefined;
  const metric = readMetric(call, metricName, options, points?.metric);
  let x = first && readRows(call, metric, first[0], first[1], true);
  let y;
  if (points) y = points.rows(name, x ? widthOf(x) : 1);
  else
    y =
      x && first?.[1] === input
        ? checkRows(call, metric, x, lone)
        : readRows(call, metric, name, input, lone);
  x ??= y;
  return { measurement: new Measurement(call, metric, x, y, points), stats: points?.stats };
}
