// The verb `broadcast`: copies the value of each node or component to its items.
import { pick } from '../ids/gather.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { refuseOut } from '../tensor/results.js';
import { readValues, select } from './selection.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = computeOptions('edgeSet', 'nodeSet', 'value', 'feature');

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} from
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* broadcast(call, g, from, given) {
  const options = readOptions(call, given, OPTIONS);
  const { topology, tag, sets, shared, listed } = select(call, g, 'from', from, options);
  if (listed) refuseOut(call);
  const [value] = readValues(call, { sets: [shared], listed: false }, options);
  const dtype = value.dtype.read;
  const table = { source: call.inputs.resident(value, dtype), shape: value.shape, dtype, axis: 0 };
  const results = [];
  for (const [i, set] of sets.entries()) {
    const ids = topology.ids(call, [set], tag);
    call.progress.share = 0.95 / (sets.length - i);
    results.push(yield* pick(call, table, ids, [set.total]));
  }
  return listed ? results : results[0];
}
