// Reductions over axes.
import { axisOf, flag } from '../checks/arguments.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { sizeOf } from '../tensor/dtypes.js';
import { readOperand, readReal, sameShape } from '../tensor/operand.js';
import { SD_MAX_AXES } from '../wasm/reduce.js';
import { FACTORS, Fold, reduceAs } from './fold.js';
import { NUMPY, readReduction, REDUCER_OPTIONS } from './reducers.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Options } from '../checks/arguments.js'
 */

const OPTIONS = computeOptions('axis', 'exclude', 'keepDims', 'mean', ...REDUCER_OPTIONS);

/**
 * The reduced axes, in the order given.
 * @param {Call} call
 * @param {Options} options
 * @param {readonly number[]} shape
 * @returns {number[]}
 */
function reducedAxes(call, { axis, exclude }, shape) {
  const excludes = flag(call, 'exclude', exclude);
  const all = shape.map((_, each) => each);
  if (axis === undefined) {
    if (excludes) throw call.typeError('exclude needs axis, to name the axes that are kept');
    return all;
  }
  const named = Array.from(Array.isArray(axis) ? axis : [axis], (given) => axisOf(call, given, shape.length));
  const twice = named.find((each, i) => named.indexOf(each) < i);
  if (twice !== undefined) throw call.rangeError(`axis [${axis}] names axis ${twice} twice`);
  return excludes ? all.filter((each) => !named.includes(each)) : named;
}

/**
 * How many elements of x in a row share one of the weights or flags. A vector runs along the one reduced
 * axis, and anything else along the leading axes.
 * @param {Call} call
 * @param {Operand} factors
 * @param {readonly number[]} shape of x
 * @param {number[]} axes that are reduced
 */
function repeatOf(call, { name, shape: own }, shape, axes) {
  const reducedShape = axes.map((axis) => shape[axis]);
  const fitsReduced = sameShape(own, reducedShape);
  if (fitsReduced && axes.length === 1) return sizeOf(shape, axes[0] + 1);
  const has = `${name} has shape [${own}]`;
  const reaches = own.length === shape.length || axes.some((axis) => axis < own.length);
  if (!reaches || !sameShape(own, shape.slice(0, own.length))) {
    const vector = axes.length === 1 ? `shape [${reducedShape}], or ` : '';
    throw call.rangeError(
      `${has}, but must have ${vector}that of the leading axes of x, [${shape}], as far as a reduced one or further`,
    );
  }
  // NumPy would lay these along the reduced axes.
  if (fitsReduced && own.length < shape.length && axes.some((axis, i) => axis !== i && own[i] > 1)) {
    throw call.rangeError(
      `${has}, which fits both the leading axes of x and the reduced ones; give it the whole shape of x, [${shape}]`,
    );
  }
  return sizeOf(shape, own.length);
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
  if (runs.length > SD_MAX_AXES)
    throw call.rangeError(`x has more than ${SD_MAX_AXES} runs of reduced and kept axes`);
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
  const axes = reducedAxes(call, options, x.shape);
  const reduced = x.shape.map((_, axis) => axes.includes(axis));
  const squeezed = x.shape.filter((_, axis) => !reduced[axis]);
  const kept = x.shape.map((size, axis) => (reduced[axis] ? 1 : size));
  const fold = foldOverAxes(call, x, reduced, sizeOf(squeezed));
  for (const name of FACTORS) {
    if (options[name] === undefined) continue;
    const operand = readReal(call, name, options[name]);
    fold[name] = { operands: [operand], repeat: repeatOf(call, operand, x.shape, axes) };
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
