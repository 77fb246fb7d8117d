import { handleOptions, readOptions } from '../runtime/options.js';
import { readOperand } from './operand.js';
import { Resident } from './resident.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = handleOptions();

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<Resident>}
 */
// eslint-disable-next-line require-yield -- every verb returns a generator, and this one has only to read its input
export function* upload(call, input, given) {
  readOptions(call, given, OPTIONS);
  const x = readOperand(call, 'x', input);
  const store = call.memory.child();
  const dtype = x.dtype.read;
  const at = call.inputs.stage(x, dtype, store);
  call.inputs.commit();
  return call.give(new Resident({ at, shape: x.shape, dtype, store }));
}
