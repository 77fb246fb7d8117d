// A part: the summaries of some rows, by group. Accumulators are built by merging parts.
import { viewOf } from '../runtime/transfer.js';
import { float64, sizeOf } from '../tensor/dtypes.js';
import { namesOf } from './keys.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 */

/**
 * @typedef {object} Contents
 * @property {import('./keys.js').Keys} keys
 * @property {number} size the number of groups
 * @property {readonly number[]} rowShape
 * @property {Dtype} dtype that the values were read as
 * @property {boolean} hasRows if not, it goes with parts of any form
 *
 * @typedef {Contents & { store: Store, at: number, length: number, rows?: import('./backlog.js').Rows }} Part
 *   its summaries are `length` doubles, unless it has the `rows` themselves in their place
 */

/**
 * A part whose summaries are still to be written. It lasts as long as the call, unless its store is held.
 * @param {Call} call
 * @param {Contents} contents
 * @param {number} doubles in one summary
 * @returns {Part}
 */
export function makePart(call, contents, doubles) {
  const length = contents.size * sizeOf(contents.rowShape) * doubles;
  const store = call.memory.child();
  const at = store.allocate(length * float64.bytes);
  call.inputs.commit();
  return { ...contents, store, at, length };
}

/**
 * A view of a part's summaries, which lasts until wasm memory grows.
 * @param {Part} part
 */
export function summariesOf({ at, length }) {
  return viewOf(float64).subarray(at / float64.bytes, at / float64.bytes + length);
}

/**
 * What parts must have in common to be merged, in words.
 * @param {Contents} contents
 */
export function formOf({ keys, rowShape }) {
  const names = namesOf(keys);
  const keyed = names ? `the keys ${JSON.stringify(names)}` : keys ? 'one column of keys' : 'no keys';
  return `rows of shape [${rowShape}] with ${keyed}`;
}

/**
 * The shape of a row where there are none to show it. A `|` list needs an axis to join along.
 * @param {import('../reduce/reducers.js').Reduction} reduction
 */
export function emptyRowShape({ form }) {
  return form === 'joined' ? [0] : [];
}
