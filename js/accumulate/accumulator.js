// The handle that reduces data which comes in pieces.
import { shown } from '../checks/errors.js';
import { isBytes } from '../files/chunks.js';
import { PYG, readReduction } from '../reduce/reducers.js';
import { finishSummaries } from '../reduce/summaries.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { blocking } from '../runtime/run.js';
import { Handle } from '../runtime/store.js';
import { loadPart, saveTotals } from './file.js';
import { copyKey, mapColumns } from './keys.js';
import { makePart, summariesOf } from './part.js';
import { Queue } from './queue.js';
import { checkSameSettings, settingsOf } from './settings.js';

/** @import { Call, Steps } from '../runtime/call.js' */

// `q` is let through so that the error is about its quantile.
const OPTIONS = handleOptions('skipNaN', 'correction', 'empty', 'q');

/**
 * @param {Call} call
 * @param {unknown} handle
 * @param {string} name
 */
export function useQueue(call, handle, name) {
  if (handle instanceof Accumulator) return /** @type {Queue} */ (call.use(handle, name));
  throw call.typeError(`${name} is ${shown(handle)}, but must be an Accumulator`);
}

/**
 * What another accumulator holds now. It is a copy, as the other may change before the part's turn comes.
 * @param {Call} call
 * @param {Queue} other
 */
function copyPart(call, other) {
  const original = other.settle(call);
  const keys = mapColumns(original.keys, (column) => column.slice());
  const part = makePart(call, { ...original, keys }, other.totals.doubles);
  summariesOf(part).set(summariesOf(original));
  return part;
}

const merge = blocking('Accumulator.merge', function* (call, handle, other) {
  const queue = useQueue(call, handle, 'the Accumulator');
  if (isBytes(other)) return yield* queue.add(call, 'other', yield* loadPart(call, queue.totals, other));
  if (!(other instanceof Accumulator)) {
    throw call.typeError(`other is ${shown(other)}, but must be an Accumulator or the bytes that one saved`);
  }
  const theirs = useQueue(call, other, 'other');
  checkSameSettings(call, settingsOf(call, theirs.totals.reduction), queue.totals.reduction);
  yield* queue.add(call, 'other', copyPart(call, theirs));
});

const result = blocking('Accumulator.result', function* (call, handle) {
  const queue = useQueue(call, handle, 'the Accumulator');
  const { keys, size, rowShape, dtype, at } = queue.settle(call);
  const grouped = keys !== undefined;
  const shape = grouped ? [size, ...rowShape] : [...rowShape];
  return {
    keys: mapColumns(keys, (column) => column.map(copyKey)),
    values: yield* finishSummaries(call, queue.totals.reduction, { at, dtype, shape, grouped }),
  };
});

// eslint-disable-next-line require-yield -- it runs no job, but needs a call's memory and errors
const save = blocking('Accumulator.save', function* (call, handle) {
  const queue = useQueue(call, handle, 'the Accumulator');
  queue.settle(call);
  return saveTotals(call, queue.totals);
});

export class Accumulator extends Handle {
  /** @param {Queue} queue */
  constructor(queue) {
    super('Accumulator', queue);
  }

  /** @param {unknown} other */
  merge(other) {
    merge(this, other);
  }

  result() {
    return result(this);
  }

  save() {
    return save(this);
  }
}

/**
 * @param {Call} call
 * @param {unknown} op
 * @param {unknown} given
 * @returns {Steps<Accumulator>}
 */
// eslint-disable-next-line require-yield -- every verb returns a generator, and this one runs no job
export function* accumulator(call, op = 'sum', given) {
  const options = readOptions(call, given, OPTIONS);
  const reduction = readReduction(call, op, options, PYG);
  // The options outlast the call, so they are checked and copied now.
  settingsOf(call, reduction);
  if (typeof reduction.empty === 'object') reduction.empty = { ...reduction.empty };
  return call.give(new Accumulator(new Queue(call, reduction)));
}
