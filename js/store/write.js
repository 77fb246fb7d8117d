// Adding and replacing the points of a set. A change that fails changes nothing.
import { shown } from '../checks/errors.js';
import { checkRows, countOf, widthOf } from '../distance/rows.js';
import { readIds } from '../search/ids.js';
import { readReal } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { mapIds } from './directory.js';
import { PointStore } from './state.js';
import { beginWith, fillRuns, prepareRuns, prepareSpace } from './storage.js';

/**
 * @import { Metric } from '../distance/metrics.js'
 * @import { MetricSpace } from '../distance/space.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Id } from '../search/ids.js'
 * @import { Run } from './blocks.js'
 * @import { Operand } from '../tensor/operand.js'
 */

/** The most entries that a Map takes. */
export const MAX_IDS = 2 ** 24;

/**
 * @typedef {object} Change
 * @property {Operand | undefined} rows undefined for `[]`, which says nothing of their width
 * @property {Id[]} [ids]
 * @property {boolean} [replaces] whether a known id replaces its point
 */

/**
 * @param {Call} call
 * @param {Metric} metric
 * @param {[name: string, input: unknown, allowsVector: boolean]} given a vector is one row
 * @param {unknown} givenIds
 * @returns {Change}
 */
export function readChange(call, metric, [name, input, allowsVector], givenIds) {
  // An iterable of ids may run the user's code, so it goes before anything that code could change.
  const ids = givenIds === undefined ? undefined : readIds(call, 'ids', givenIds);
  const operand = readReal(call, name, input);
  const isEmpty = operand.plain && operand.shape.length === 1 && operand.length === 0;
  const rows = isEmpty ? undefined : checkRows(call, metric, operand, allowsVector);
  const count = rows ? countOf(rows) : 0;
  if (ids && ids.length !== count) {
    throw call.rangeError(`ids has length ${ids.length}, but must have one for each of the ${count} ${name}`);
  }
  return { rows, ids };
}

/**
 * @param {Call} call
 * @param {Id[]} ids
 * @param {number} position
 */
function repeatedId(call, ids, position) {
  return call.rangeError(`ids[${position}] is ${shown(ids[position])}, which is repeated`);
}

/**
 * Checks that a change to a set that has had points keeps ids given for all or for none.
 * @param {Call} call
 * @param {PointStore} set
 * @param {Id[]} ids
 * @param {boolean} replaces
 */
function checkIds(call, { directory }, ids, replaces) {
  const seen = new Set();
  ids.forEach((id, i) => {
    const is = () => `ids[${i}] is ${shown(id)}`;
    const isKnown = directory.findId(id) >= 0;
    if (!directory.indexOfId && !(replaces && isKnown)) {
      throw call.typeError(`${is()}, but this PointSet began without ids, so it can take none`);
    }
    if (isKnown && !replaces)
      throw call.rangeError(`${is()}, which is present already; upsert replaces a point`);
    if (seen.add(id).size === i) throw repeatedId(call, ids, i);
  });
}

/**
 * @param {Call} call
 * @param {PointStore} set
 * @param {Change} change
 */
function checkChange(call, set, { rows, ids, replaces = false }) {
  const { directory, space } = set;
  const count = rows ? countOf(rows) : 0;
  if (rows && space && widthOf(rows) !== space.width) {
    throw call.rangeError(
      `${rows.name} has width ${widthOf(rows)}, but the PointSet has width ${space.width}`,
    );
  }
  if (directory.nextIndex + count > SD_MAX_INDEX) {
    throw call.rangeError(`a PointSet gives out at most ${SD_MAX_INDEX} indices, and this would take more`);
  }
  if (!ids && count && directory.indexOfId)
    throw call.typeError('this PointSet has ids, so new rows need them too');
  if (ids && (directory.indexOfId || !directory.nextIndex) && directory.size + count > MAX_IDS) {
    throw call.rangeError(`a PointSet with ids holds at most ${MAX_IDS} points`);
  }
  if (ids && directory.nextIndex) checkIds(call, set, ids, replaces);
}

/**
 * Writes rows at the end of list 0. They are no points yet.
 * @param {Call} call
 * @param {PointStore} set
 * @param {Operand} rows
 * @returns {Steps<Run[]>}
 */
function* appendRows(call, set, rows) {
  const isFirst = !set.space;
  if (isFirst) beginWith(set, rows);
  const space = /** @type {MetricSpace} */ (set.space);
  const runs = set.blocks.append(call, 0, countOf(rows));
  fillRuns(call, set, runs, call.inputs.streamed(rows));
  if (space.hasDomain) yield* space.check(call, call.inputs.resident(rows, space.stored), countOf(rows));
  if (isFirst) yield* prepareSpace(call, set);
  yield* prepareRuns(call, set, runs);
  return runs;
}

/**
 * @param {Call} call
 * @param {PointStore} set
 * @param {Change} change
 * @returns {Steps<void>}
 */
export function* applyChange(call, set, change) {
  const { directory, blocks, space, storage } = set;
  const { rows, ids, replaces } = change;
  checkChange(call, set, change);
  set.beginChange();
  directory.open(rows ? countOf(rows) : 0);
  const replaced = replaces ? ids?.map((id) => directory.findId(id)) : undefined;
  if (replaced) set.ownRows(call, replaced);
  const size = set.listSize(0);
  let isWritten = false;
  // A job that fails ends this generator without an exception in it, so only `finally` can undo.
  try {
    const runs = rows ? yield* appendRows(call, set, rows) : [];
    // A set's first ids may be millions, so they are checked as they are entered, in slices.
    const first = ids && !directory.nextIndex && (yield* mapIds(ids, (i) => repeatedId(call, ids, i)));
    isWritten = true;
    set.enter(call, runs, first ? undefined : ids, replaced);
    if (first) directory.useIds(ids, first);
  } finally {
    if (!isWritten) {
      blocks.truncate(0, size);
      Object.assign(set, { space, storage });
    }
  }
}

/**
 * A set of these rows, for a call's own use.
 * @param {Call} call
 * @param {Metric} metric
 * @param {Operand} rows
 * @returns {Steps<PointStore>}
 */
export function* buildSet(call, metric, rows) {
  const set = new PointStore(call, metric, undefined);
  yield* applyChange(call, set, { rows });
  return set;
}
