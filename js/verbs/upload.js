import { readOperand } from '../tensor/operand.js';
import { Resident } from '../tensor/resident.js';
import { handleOptions, readOptions } from './options.js';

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
  const store = call.child();
  const dtype = x.dtype.read;
  const at = call.stage(x, dtype, store);
  call.commit();
  return call.give(new Resident({ at, shape: x.shape, dtype, store }));
}
