// How many items each component has, from `size`, `sizes` or `batch`.
import { wholeNumber } from '../checks/arguments.js';
import { checkIds, readIndex } from '../ids/ids.js';
import { runHere } from '../runtime/job.js';
import { viewOf } from '../runtime/transfer.js';
import { int32 } from '../tensor/dtypes.js';
import { checkVector } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_group } from '../wasm/index.js';
import { checkTotal } from './sets.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call } from '../runtime/call.js'
 */

/** One large id in a short `batch` would otherwise stand for gigabytes of sizes. */
const MAX_BATCH_COMPONENTS = 2 ** 24;

/**
 * The int32 values at an address, as a plain array.
 * @param {number} at
 * @param {number} length
 * @returns {number[]}
 */
export function intsAt(at, length) {
  const [ints, list] = [viewOf(int32), new Array(length)];
  for (let i = 0; i < length; i++) list[i] = ints[at / 4 + i];
  return list;
}

/**
 * @param {Call} call
 * @param {string} label
 * @param {Options} spec
 */
export function readSizes(call, label, { size, sizes }) {
  if ((size === undefined) === (sizes === undefined))
    throw call.typeError(`${label} needs one of size and sizes`);
  if (sizes === undefined) return [wholeNumber(call, `${label}.size`, size, 0, SD_MAX_INDEX)];
  const index = checkVector(call, readIndex(call, `${label}.sizes`, sizes));
  index.limit = `a size must lie in 0…${SD_MAX_INDEX - 1}`;
  const at = call.memory.temporary(4 * index.length);
  checkIds(call, index, SD_MAX_INDEX, at);
  return intsAt(at, index.length);
}

/**
 * The sizes of the components up to the last that `batch` names.
 * @param {Call} call
 * @param {string} label
 * @param {Options} spec
 */
export function readBatch(call, label, { batch, size, sizes }) {
  if (size !== undefined || sizes !== undefined)
    throw call.typeError(`${label} has batch, which takes the place of size and sizes; give one of them`);
  const index = checkVector(call, readIndex(call, `${label}.batch`, batch));
  index.limit = `a component id must lie in 0…${MAX_BATCH_COMPONENTS - 1}`;
  const ids = call.memory.temporary(4 * checkTotal(call, label, index.length));
  const components = checkIds(call, index, MAX_BATCH_COMPONENTS, ids, { ascending: true });
  const offsets = call.memory.temporary(4 * (components + 1));
  const job = call.memory.job();
  sd_group(job, { ids, count: index.length, size: components, offsets });
  runHere(call, job);
  const counts = intsAt(offsets + 4, components);
  for (let i = components - 1; i > 0; i--) counts[i] -= counts[i - 1];
  return counts;
}

/**
 * @param {Call} call
 * @param {string} label
 * @param {number[]} sizes
 * @param {number} components
 */
export function checkComponents(call, label, sizes, components) {
  if (sizes.length === components) return sizes;
  throw call.rangeError(`${label} has sizes for ${sizes.length} components, but the graph has ${components}`);
}
