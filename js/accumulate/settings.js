// An accumulator's reducers and options, in the form in which two are compared and one is saved.
import { emptyOption } from '../reduce/outputs.js';
import { float64 } from '../tensor/dtypes.js';

/**
 * @import { Reduction } from '../reduce/reducers.js'
 * @import { Call } from '../runtime/call.js'
 */

/**
 * JSON has no NaN or infinities, so they become strings.
 * @param {number | undefined} value
 */
function asJson(value) {
  if (value === undefined) return null;
  return Number.isFinite(value) ? value : String(value);
}

/**
 * @param {Call} call
 * @param {Reduction} reduction
 */
export function settingsOf(call, reduction) {
  const { reducers, skipNaN, correction } = reduction;
  return {
    reducers: reducers.map(({ name }) => name),
    skipNaN,
    correction: asJson(correction),
    empty: reducers.map((_, i) => asJson(emptyOption(call, reduction, i, float64))),
  };
}

/**
 * @param {Call} call
 * @param {Record<string, unknown>} other settings
 * @param {Reduction} reduction
 */
export function checkSameSettings(call, other, reduction) {
  for (const [name, value] of Object.entries(settingsOf(call, reduction))) {
    const [theirs, ours] = [other[name], value].map((setting) => JSON.stringify(setting));
    if (theirs !== ours) throw call.typeError(`other has ${name} ${theirs}, but the accumulator has ${ours}`);
  }
}
