// The options `activation` and `slope`.
import { named, number } from '../checks/arguments.js';
import { float32 } from '../tensor/dtypes.js';
import {
  SD_ELU,
  SD_GELU,
  SD_LEAKY_RELU,
  SD_NO_ACTIVATION,
  SD_RELU,
  SD_SIGMOID,
  SD_SILU,
  SD_TANH,
} from '../wasm/layers.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Errors } from '../checks/errors.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 */

export const ACTIVATION_OPTIONS = ['activation', 'slope'];

const KINDS = new Map([
  ['relu', SD_RELU],
  ['leaky_relu', SD_LEAKY_RELU],
  ['elu', SD_ELU],
  ['gelu', SD_GELU],
  ['silu', SD_SILU],
  ['sigmoid', SD_SIGMOID],
  ['tanh', SD_TANH],
]);
const DEFAULT_SLOPE = 0.01;

/**
 * A factor that is finite in the dtype of the arithmetic.
 * @param {Errors} errors
 * @param {string} name
 * @param {unknown} given
 * @param {Dtype} dtype
 */
export function readFactor(errors, name, given, dtype) {
  const factor = number(errors, name, given);
  if (Number.isFinite(dtype === float32 ? Math.fround(factor) : factor)) return factor;
  throw errors.rangeError(`${name} is ${factor}, but must be finite as ${dtype.name}`);
}

/**
 * An activation as the kernels take it.
 * @param {Errors} errors
 * @param {Options} options
 * @param {Dtype} dtype of the arithmetic
 */
export function readActivation(errors, { activation, slope }, dtype) {
  const kind = activation === undefined ? SD_NO_ACTIVATION : named(errors, 'activation', KINDS, activation);
  if (slope === undefined) return { kind, slope: DEFAULT_SLOPE };
  if (kind !== SD_LEAKY_RELU) throw errors.typeError("slope goes with the activation 'leaky_relu'");
  return { kind, slope: readFactor(errors, 'slope', slope, dtype) };
}
