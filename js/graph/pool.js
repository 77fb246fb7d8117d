// The verbs that fold the items of some sets by node or by component: `pool` and `graphSoftmax`.
import { commonDtype, FACTORS, Fold, reduceAs } from '../reduce/fold.js';
import { readReduction, REDUCER_OPTIONS, TFGNN } from '../reduce/reducers.js';
import { softmax } from '../reduce/softmax.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { sizeOf } from '../tensor/dtypes.js';
import { checkVector, readReal } from '../tensor/operand.js';
import { refuseOut } from '../tensor/results.js';
import { readPerSet, readValues, select } from './selection.js';
import { totalOf } from './sets.js';

/**
 * @import { Reduction } from '../reduce/reducers.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Selection } from './selection.js'
 */

const SOFTMAX_OPTIONS = computeOptions('edgeSet', 'nodeSet', 'value', 'feature');
const POOL_OPTIONS = new Set([...SOFTMAX_OPTIONS, ...REDUCER_OPTIONS]);

/**
 * @param {Call} call
 * @param {Selection} selection
 * @param {Operand[]} values end to end
 * @param {number} [senders] the address of the row of `values` for each item, unless that is its own number
 */
export function foldOverSets(call, { topology, tag, sets }, values, senders) {
  const fold = new Fold(values, commonDtype(call, values), totalOf(sets), sizeOf(values[0].shape, 1));
  fold.grouping = topology.grouping(call, sets, tag, senders);
  fold.segments = fold.grouping.size;
  return fold;
}

/**
 * @param {Call} call
 * @param {Fold} fold
 * @param {Reduction} reduction
 */
export function reduceItems(call, fold, reduction) {
  const rowShape = fold.values[0].shape.slice(1);
  return reduceAs(call, fold, reduction, [fold.segments, ...rowShape], rowShape.length > 0);
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} to
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* pool(call, g, to, op = 'sum', given) {
  const options = readOptions(call, given, POOL_OPTIONS);
  const reduction = readReduction(call, op, options, TFGNN);
  const selection = select(call, g, 'to', to, options);
  const { sets } = selection;
  const fold = foldOverSets(call, selection, readValues(call, selection, options));
  for (const name of FACTORS) {
    if (options[name] === undefined) continue;
    const operands = readPerSet(call, selection, name, options[name], readReal).map((operand, i) =>
      checkVector(call, operand, sets[i].total, `items of ${sets[i].label}`),
    );
    fold[name] = { operands, repeat: fold.width };
  }
  return yield* reduceItems(call, fold, reduction);
}

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} per
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* graphSoftmax(call, g, per, given) {
  const options = readOptions(call, given, SOFTMAX_OPTIONS);
  const selection = select(call, g, 'per', per, options);
  if (selection.listed) refuseOut(call);
  const results = yield* softmax(call, foldOverSets(call, selection, readValues(call, selection, options)));
  return selection.listed ? results : results[0];
}
