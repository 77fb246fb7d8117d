// The verb `add`: activation(x + scale × y).
import { computeOptions, readOptions } from '../runtime/options.js';
import { readReal, sameShape } from '../tensor/operand.js';
import { deliver, makeResult } from '../tensor/results.js';
import { sd_plan_add } from '../wasm/layers.js';
import { ACTIVATION_OPTIONS, readActivation, readFactor } from './activation.js';
import { arithmeticOf, readOnce } from './operands.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = computeOptions('scale', ...ACTIVATION_OPTIONS);

/**
 * @param {Call} call
 * @param {unknown} first
 * @param {unknown} second
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* add(call, first, second, given) {
  const options = readOptions(call, given, OPTIONS);
  const [x, y] = [readReal(call, 'x', first), readReal(call, 'y', second)];
  if (!sameShape(y.shape, x.shape.slice(Math.max(0, x.shape.length - y.shape.length)))) {
    throw call.rangeError(
      `y has shape [${y.shape}], but must be a number, or be shaped like x, [${x.shape}], or its last axes`,
    );
  }
  const dtype = arithmeticOf([x, y]);
  const scale = options.scale === undefined ? 1 : readFactor(call, 'scale', options.scale, dtype);
  const activation = readActivation(call, options, dtype);
  const result = makeResult(call, [...x.shape], dtype);
  if (x.length > 0) {
    const job = call.memory.job();
    sd_plan_add(job, {
      x: readOnce(call, x),
      y: y.length === x.length ? readOnce(call, y) : call.inputs.resident(y, dtype),
      count: x.length,
      period: y.length,
      scale,
      activation,
      dtype: dtype.code,
      out: result.at,
    });
    yield job;
  }
  return yield* deliver(call, result);
}
