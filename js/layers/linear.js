// The verb `linear`: activation(x · weightᵀ + bias).
import { available } from '../runtime/heap.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { threadCount } from '../runtime/pool.js';
import { sizeOf } from '../tensor/dtypes.js';
import { readReal, sameShape } from '../tensor/operand.js';
import { deliver, makeResult } from '../tensor/results.js';
import { sd_plan_linear } from '../wasm/layers.js';
import { ACTIVATION_OPTIONS, readActivation } from './activation.js';
import { arithmeticOf, readOnce } from './operands.js';
import { packWeights } from './weights.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 */

const OPTIONS = computeOptions('bias', ...ACTIVATION_OPTIONS);
/** The widest row for which the error bound of `dot` is stated. */
const MAX_INPUTS = 2 ** 24;
/** Up to so many outputs, the products take about as long as reading x. */
const FEW_OUTPUTS = 32;

/**
 * Whether to read x where it lies. A copy would let workers share the products, if it fits.
 * @param {Operand} x
 * @param {number} outputs
 */
function streams(x, outputs) {
  return outputs <= FEW_OUTPUTS || threadCount() === 1 || 2 * x.bytes > available();
}

/**
 * @param {Call} call
 * @param {Operand} x
 * @param {Operand} weight
 * @param {Operand | undefined} bias
 */
function checkShapes(call, x, weight, bias) {
  const [outputs, inputs] = weight.shape;
  if (weight.shape.length !== 2 || inputs < 1 || inputs > MAX_INPUTS) {
    throw call.rangeError(
      `weight has shape [${weight.shape}], but must have shape [outputs, inputs], with 1 to ${MAX_INPUTS} inputs`,
    );
  }
  if (x.shape.at(-1) !== inputs) {
    const hint = x.shape.at(-1) === outputs ? '; weight is [outputs, inputs], as PyTorch stores it' : '';
    throw call.rangeError(`x has shape [${x.shape}], but its last axis must be weight's, ${inputs}${hint}`);
  }
  if (bias && !sameShape(bias.shape, [outputs]))
    throw call.rangeError(`bias has shape [${bias.shape}], but must have shape [${outputs}]`);
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} matrix
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* linear(call, input, matrix, given) {
  const options = readOptions(call, given, OPTIONS);
  const [x, weight] = [readReal(call, 'x', input), readReal(call, 'weight', matrix)];
  const bias = options.bias === undefined ? undefined : readReal(call, 'bias', options.bias);
  checkShapes(call, x, weight, bias);
  const dtype = arithmeticOf(bias ? [x, weight, bias] : [x, weight]);
  const activation = readActivation(call, options, dtype);
  const [leading, outputs] = [x.shape.slice(0, -1), weight.shape[0]];
  const result = makeResult(call, [...leading, outputs], dtype);
  if (sizeOf(result.shape) > 0) {
    const source = streams(x, outputs) ? readOnce(call, x) : call.inputs.resident(x);
    const biasAt = bias ? call.inputs.stage(bias, dtype) : 0;
    const weights = yield* packWeights(call, weight, dtype);
    const job = call.memory.job();
    sd_plan_linear(job, {
      x: source,
      rows: sizeOf(leading),
      weights,
      bias: biasAt,
      activation,
      out: result.at,
    });
    yield job;
  }
  return yield* deliver(call, result);
}
