import { handleOptions, readOptions } from '../runtime/options.js';
import { checkVector } from '../tensor/operand.js';
import { Grouping, Groups, ignoredId, readIndex, segmentCount } from './ids.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = handleOptions('size', 'ignoreIndex');

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<Groups>}
 */
export function* groups(call, input, given) {
  const options = readOptions(call, given, OPTIONS);
  const index = checkVector(call, readIndex(call, 'index', input));
  const ignored = ignoredId(call, options);
  const grouping = Grouping.of(call, index, segmentCount(call, index, options.size, ignored), ignored);
  yield* grouping.sorted(call);
  return call.give(new Groups(grouping));
}
