// The verb `edgeDistances`: the distance from each edge's sender to its receiver.
import { METRIC_OPTIONS, readMetric } from '../distance/metrics.js';
import { preparePairs } from '../distance/pairs.js';
import { admitRows, storedAs } from '../distance/rows.js';
import { arithmeticOf } from '../layers/operands.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { sizeOf } from '../tensor/dtypes.js';
import { deliver, makeResult, refuseOut } from '../tensor/results.js';
import { checkWithinOneNodeSet } from './edge-sets.js';
import { readReceiverValues, selectEdges } from './ends.js';
import { checkRows, readValues } from './selection.js';
import { endOf } from './sets.js';
import { mapDistinct, stageAll } from './staging.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { EdgeSelection } from './ends.js'
 */

const OPTIONS = computeOptions('edgeSet', 'to', 'value', 'feature', 'receiverValue', ...METRIC_OPTIONS);

/**
 * The receivers' rows for each edge set: by default, from where the senders' came.
 * @param {Call} call
 * @param {EdgeSelection} edges
 * @param {Options} options
 * @param {Operand[]} values
 */
function readReceivers(call, edges, options, values) {
  if (options.receiverValue !== undefined)
    return readReceiverValues(call, edges, options.receiverValue, values[0]);
  if (options.feature === undefined) {
    for (const set of edges.sets) checkWithinOneNodeSet(call, 'value without receiverValue', set);
    return values;
  }
  const sets = edges.sets.map(() => edges.shared);
  return checkRows(call, readValues(call, { sets, listed: edges.listed }, options), sets, values[0]);
}

/**
 * @param {Call} call
 * @param {Operand} operand
 */
function checkForm(call, { name, shape, dtype }) {
  if (dtype.parts === 2) throw call.typeError(`${name} is ${dtype.name}, but must be real`);
  if (shape.length === 2 || shape.length === 3) return;
  throw call.rangeError(
    `${name} has shape [${shape}], but must have shape [nodes, width] or [nodes, heads, width]`,
  );
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} metricName
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* edgeDistances(call, g, metricName, given) {
  const options = readOptions(call, given, OPTIONS);
  const metric = readMetric(call, metricName, options);
  const edges = selectEdges(call, g, options);
  const { sets, listed, from, tag } = edges;
  if (listed) refuseOut(call);
  const values = readValues(call, edges.senders, options);
  const operands = mapDistinct([...values, ...readReceivers(call, edges, options, values)], (operand) => {
    checkForm(call, operand);
    return admitRows(call, metric, operand);
  });
  const dtype = arithmeticOf(operands);
  const staged = stageAll(call, operands, storedAs(metric, dtype));
  const results = sets.map(({ total }) => makeResult(call, [total, ...values[0].shape.slice(1, -1)], dtype));
  const delivered = [];
  let pairs;
  for (const [i, set] of sets.entries()) {
    const [senders, receivers] = [staged[i], staged[sets.length + i]];
    // Sets that follow each other with the same rows have them checked once.
    if (!pairs || senders !== staged[i - 1] || receivers !== staged[sets.length + i - 1])
      pairs = yield* preparePairs(call, metric, senders, receivers);
    call.progress.share = 0.95 / (sets.length - i);
    const lists = { xRows: endOf(set, from).ids, yRows: endOf(set, tag).ids, count: set.total };
    if (sizeOf(results[i].shape) > 0) yield pairs.plan({ ...lists, out: results[i].at });
    delivered.push(yield* deliver(call, results[i]));
  }
  return listed ? delivered : delivered[0];
}
