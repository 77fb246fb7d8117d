// Reductions by id and by offsets, and their kin.
import { axisOf } from '../checks/arguments.js';
import { checkIds, Grouping, readGroups, readIndex } from '../ids/ids.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { sizeOf } from '../tensor/dtypes.js';
import { checkVector, readOperand, readReal } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { FACTORS, Fold, reduceAs } from './fold.js';
import { PYG, readReduction, REDUCER_OPTIONS } from './reducers.js';
import { softmax } from './softmax.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Options } from '../checks/arguments.js'
 */

const SCATTER_OPTIONS = computeOptions('axis', 'size', 'ignoreIndex', ...REDUCER_OPTIONS);
const SEGMENT_OPTIONS = computeOptions('axis', ...REDUCER_OPTIONS);
const SOFTMAX_OPTIONS = computeOptions('axis', 'size', 'ignoreIndex');

/**
 * The fold of the slices along an axis, with any weight and flag for each.
 * @param {Call} call
 * @param {Operand} x
 * @param {number} axis
 * @param {Options} options
 */
export function foldAlong(call, x, axis, options) {
  const fold = new Fold([x], x.dtype.read, x.shape[axis], sizeOf(x.shape, axis + 1));
  const outer = sizeOf(x.shape, 0, axis);
  if (outer !== 1) fold.outer = [outer];
  for (const name of FACTORS) {
    if (options[name] === undefined) continue;
    const operand = checkVector(call, readReal(call, name, options[name]), fold.rows, 'slices of x');
    fold[name] = { operands: [operand], repeat: fold.width };
  }
  return fold;
}

/**
 * @param {Call} call
 * @param {Fold} fold
 * @param {number} axis
 * @param {import('./reducers.js').Reduction} reduction
 */
function reduceSegments(call, fold, axis, reduction) {
  const shape = fold.values[0].shape.slice();
  shape[axis] = fold.segments;
  return reduceAs(call, fold, reduction, shape, axis < shape.length - 1);
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} index
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function scatter(call, input, index, op = 'sum', given) {
  const options = readOptions(call, given, SCATTER_OPTIONS);
  const reduction = readReduction(call, op, options, PYG);
  const x = readOperand(call, 'x', input);
  const axis = axisOf(call, options.axis ?? 0, x.shape.length);
  const fold = foldAlong(call, x, axis, options);
  fold.groupBy(readGroups(call, index, fold.rows, options));
  return reduceSegments(call, fold, axis, reduction);
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} boundaries
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function segment(call, input, boundaries, op = 'sum', given) {
  const options = readOptions(call, given, SEGMENT_OPTIONS);
  const reduction = readReduction(call, op, options, PYG);
  const x = readOperand(call, 'x', input);
  const axis = axisOf(call, options.axis ?? 0, x.shape.length);
  const fold = foldAlong(call, x, axis, options);
  const offsets = checkVector(call, readIndex(call, 'offsets', boundaries));
  if (offsets.length === 0)
    throw call.rangeError('offsets is empty, but must have one more entry than there are segments');
  const most = Math.min(fold.rows, SD_MAX_INDEX - 1);
  offsets.limit = `an offset must lie in 0…${most}`;
  fold.segments = offsets.length - 1;
  fold.offsets = call.memory.temporary(4 * offsets.length);
  checkIds(call, offsets, most + 1, fold.offsets, { ascending: true });
  return reduceSegments(call, fold, axis, reduction);
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} index
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* scatterSoftmax(call, input, index, given) {
  const options = readOptions(call, given, SOFTMAX_OPTIONS);
  const x = readOperand(call, 'x', input);
  const fold = foldAlong(call, x, axisOf(call, options.axis ?? 0, x.shape.length), options);
  fold.groupBy(readGroups(call, index, fold.rows, options));
  if (fold.index) fold.grouping = Grouping.of(call, fold.index, fold.segments, fold.ignored);
  fold.index = undefined;
  return (yield* softmax(call, fold))[0];
}
