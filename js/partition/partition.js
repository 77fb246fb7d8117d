// The verb partition.
import { shown } from '../checks/errors.js';
import { readSeed } from '../cluster/kmeans.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { pointStateOf } from '../search/sets.js';
import { buildPartitions } from './build.js';
import { chooseSizes } from './sizes.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = handleOptions('seed');

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<void>}
 */
export function* partition(call, input, given) {
  const seed = readSeed(call, readOptions(call, given, OPTIONS).seed);
  const set = pointStateOf(call, input, 'set');
  if (!set) throw call.typeError(`set is ${shown(input)}, but must be a PointSet; make one with pointSet`);
  if (!set.metric.geometry) {
    throw call.typeError(
      `the PointSet's metric is ${set.metric.name}, but must be euclidean, sqeuclidean, cosine or dot`,
    );
  }
  const sizes = set.space && chooseSizes(set.space, set);
  if (sizes) yield* buildPartitions(call, set, sizes, seed);
  else if (set.index?.saved) set.setIndex(undefined, 0);
}
