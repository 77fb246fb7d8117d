// The verb `propagate`: folds the messages that arrive at each node.
import { FACTORS } from '../reduce/fold.js';
import { PYG, readReduction, REDUCER_OPTIONS } from '../reduce/reducers.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { shown } from '../checks/errors.js';
import { readReal } from '../tensor/operand.js';
import { foldOverSets, reduceItems } from './pool.js';
import { readPerSet, readValues, select } from './selection.js';
import { stackRows } from './staging.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = computeOptions('edgeSet', 'value', 'feature', 'to', ...REDUCER_OPTIONS);

/**
 * @param {Call} call
 * @param {unknown} g
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* propagate(call, g, op = 'sum', given) {
  const options = readOptions(call, given, OPTIONS);
  const reduction = readReduction(call, op, options, PYG);
  const { to = 'target' } = options;
  if (to !== 'source' && to !== 'target')
    throw call.typeError(`to is ${shown(to)}, but must be 'source' or 'target'`);
  const selection = select(call, g, 'to', to, options);
  const { topology, sets, listed } = selection;
  const sender = to === 'target' ? 'source' : 'target';
  const values = readValues(call, { sets: sets.map((set) => topology.setAt(set, sender)), listed }, options);
  const { pieces, firstRows } = stackRows(call, values);
  const fold = foldOverSets(call, selection, pieces, topology.ids(call, sets, sender, firstRows));
  for (const option of FACTORS) {
    if (options[option] === undefined) continue;
    const operands = readPerSet(call, selection, option, options[option], readReal);
    const heads = operands[0].shape[1] ?? 1;
    for (const [i, { name, shape }] of operands.entries()) {
      const fits = heads === 1 || heads === values[0].shape[1];
      if (shape[0] !== sets[i].total || shape.length > 2 || (shape[1] ?? 1) !== heads || !fits) {
        const perHead = values[0].shape.length > 1 ? ` or [${sets[i].total},${values[0].shape[1]}]` : '';
        throw call.rangeError(
          `${name} has shape [${shape}], but must have shape [${sets[i].total}]${perHead}, alike for every set`,
        );
      }
    }
    fold[option] = { operands, repeat: fold.width / heads };
  }
  fold.multiply = options.weights !== undefined;
  return yield* reduceItems(call, fold, reduction);
}
