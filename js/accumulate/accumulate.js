// Folding a piece of data into an accumulator.
import { axisOf } from '../checks/arguments.js';
import { factorizeInto } from '../keys/factorize.js';
import { makeOutputs } from '../reduce/outputs.js';
import { foldAlong } from '../reduce/segment.js';
import { foldSummaries } from '../reduce/summaries.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { checkVector, readReal } from '../tensor/operand.js';
import { useQueue } from './accumulator.js';
import { copyRows, shouldWait } from './backlog.js';
import { columnsOf } from './keys.js';
import { emptyRowShape, makePart, summariesOf } from './part.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = handleOptions('keys', 'weights', 'mask');

/**
 * @param {Call} call
 * @param {unknown} handle
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<void>}
 */
export function accumulate(call, handle, input, given) {
  const options = readOptions(call, given, OPTIONS);
  const queue = useQueue(call, handle, 'acc');
  const { reduction, doubles } = queue.totals;
  const x = readReal(call, 'x', input);
  const fold = foldAlong(call, x, axisOf(call, 0, x.shape.length), options);
  const { ids, keys } = options.keys === undefined ? {} : factorizeInto(call, 'keys', options.keys);
  if (ids) {
    fold.index = checkVector(call, ids, fold.rows, 'slices of x');
    fold.segments = columnsOf(keys)[0].length;
  }

  const { dtype, segments: size } = fold;
  const hasRows = fold.rows > 0;
  const rowShape = hasRows || x.shape.length > 1 ? x.shape.slice(1) : emptyRowShape(reduction);
  // Rows that could give no result are refused now, and not at each later `result()`.
  makeOutputs(call, reduction, { dtype, shape: [0], hasFeatures: rowShape.length > 0 });
  const waits = shouldWait(fold, queue.totals);
  const part = makePart(call, { keys, size, rowShape, dtype, hasRows }, waits ? 0 : doubles);
  if (waits) return queue.add(call, 'x', { ...part, rows: copyRows(call, fold, part.store) });
  if (!hasRows) summariesOf(part).fill(0);
  return queue.add(call, 'x', part, hasRows ? foldSummaries(call, fold, reduction, part.at) : undefined);
}
