// Reductions over axes.
import { axisOf, flag } from '../checks/arguments.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { sizeOf } from '../tensor/dtypes.js';
import { readOperand, readReal, sameShape } from '../tensor/operand.js';
import { Fold, reduceAs } from './fold.js';
import { NUMPY, readReduction, REDUCER_OPTIONS } from './reducers.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Options } from '../checks/arguments.js'
 */

const OPTIONS = computeOptions('axis', 'exclude', 'keepDims', 'mean', ...REDUCER_OPTIONS);
const MAX_AXES = 32;

/**
 * Whether each axis is reduced.
 * @param {Call} call
 * @param {Options} options
 * @param {readonly number[]} shape
 */
function reducedAxes(call, { axis, exclude }, shape) {
  const excludes = flag(call, 'exclude', exclude);
  if (axis === undefined) {
    if (excludes) throw call.typeError('exclude needs axis, to name the axes that are kept');
    return shape.map(() => true);
  }
  const reduced = shape.map(() => excludes);
  for (const given of Array.isArray(axis) ? axis : [axis]) {
    const position = axisOf(call, given, shape.length);
    if (reduced[position] !== excludes) throw call.rangeError(`axis [${axis}] names axis ${position} twice`);
    reduced[position] = !excludes;
  }
  return reduced;
}

/**
 * Merges neighbouring axes of a kind. The last reduced ones are the rows, and those after the width.
 * @param {Call} call
 * @param {Operand} x
 * @param {boolean[]} reduced
 * @param {number} results how many there are
 */
function foldOverAxes(call, x, reduced, results) {
  if (x.length === 0) return new Fold([x], x.dtype.read, 0, results);
  /** Sizes, negated if reduced. @type {number[]} */
  const runs = [];
  x.shape.forEach((size, axis) => {
    if (size === 1) return;
    if (runs.length && runs[runs.length - 1] < 0 === reduced[axis]) runs[runs.length - 1] *= size;
    else runs.push(reduced[axis] ? -size : size);
  });
  const width = (runs.at(-1) ?? 0) > 0 ? /** @type {number} */ (runs.pop()) : 1;
  const fold = new Fold([x], x.dtype.read, -(runs.pop() ?? -1), width);
  if (runs.length > MAX_AXES)
    throw call.rangeError(`x has more than ${MAX_AXES} runs of reduced and kept axes`);
  fold.outer = runs;
  return fold;
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* reduce(call, input, op, given) {
  const options = readOptions(call, given, OPTIONS);
  const reduction = readReduction(call, op, options, NUMPY);
  const x = readOperand(call, 'x', input);
  const reduced = reducedAxes(call, options, x.shape);
  const squeezed = x.shape.filter((_, axis) => !reduced[axis]);
  const kept = x.shape.map((size, axis) => (reduced[axis] ? 1 : size));
  const fold = foldOverAxes(call, x, reduced, sizeOf(squeezed));
  if (options.weights !== undefined) {
    const weights = readReal(call, 'weights', options.weights);
    if (!sameShape(weights.shape, x.shape.slice(0, weights.shape.length))) {
      throw call.rangeError(
        `weights has shape [${weights.shape}], but must have that of the leading axes of x, [${x.shape}]`,
      );
    }
    fold.weights = [weights];
    fold.repeat = sizeOf(x.shape, weights.shape.length);
  }
  if (options.mean !== undefined) {
    const centre = readOperand(call, 'mean', options.mean);
    if (centre.dtype.parts !== x.dtype.parts) {
      throw call.typeError(
        `mean is ${centre.dtype.name}, but x is ${x.dtype.name}; both must be real, or both complex`,
      );
    }
    if (!sameShape(centre.shape, squeezed) && !sameShape(centre.shape, kept)) {
      throw call.rangeError(
        `mean has shape [${centre.shape}], but must have shape [${squeezed}] or [${kept}]`,
      );
    }
    fold.centre = centre;
  }
  return yield* reduceAs(
    call,
    fold,
    reduction,
    flag(call, 'keepDims', options.keepDims) ? kept : squeezed,
    false,
  );
}

/**
 * The shorthand for one reducer.
 * @param {string} op
 * @returns {(call: Call, input: unknown, options: unknown) => Steps<unknown>}
 */
function reduceBy(op) {
  return (call, input, options) => reduce(call, input, op, options);
}

export const sum = reduceBy('sum');
export const mean = reduceBy('mean');
export const variance = reduceBy('var');
export const std = reduceBy('std');
