// Adding and replacing the points of a set. A change that fails changes nothing.
import { shown } from '../checks/errors.js';
import { checkRows, countOf, widthOf } from '../distance/rows.js';
import { readIds } from '../search/ids.js';
import { readReal } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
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
 * @param {[name: string, input: unknown, lone: boolean]} given `lone` allows a 1-D row
 * @param {unknown} givenIds
 * @returns {Change}
 */
export function readChange(call, metric, [name, input, lone], givenIds) {
  // An iterable of ids may run the user's code, so it goes before anything that code could change.
  const ids = givenIds === undefined ? undefined : readIds(call, 'ids', givenIds);
  const operand = readReal(call, name, input);
  const isEmpty = operand.plain && operand.shape.length === 1 && operand.length === 0;
  const rows = isEmpty ? undefined : checkRows(call, metric, operand, lone);
  const count = rows ? countOf(rows) : 0;
  if (ids && ids.length !== count) {
    throw call.rangeError(`ids has length ${ids.length}, but must have one for each of the ${count} ${name}`);
  }
  return { rows, ids };
}

/**
 * Checks that a change keeps ids given for all points or for none, and each to one point.
 * @param {Call} call
 * @param {PointStore} set
 * @param {Change} change
 */
function checkIds(call, { directory }, { rows, ids, replaces }) {
  const hasIds = directory.indexOfId !== undefined;
  if (!ids) {
    if (hasIds && rows && countOf(rows))
      throw call.typeError('this PointSet has ids, so new rows need them too');
    return;
  }
  const takesIds = hasIds || directory.nextIndex === 0;
  const seen = new Set();
  if (takesIds && directory.size + ids.length > MAX_IDS) {
    throw call.rangeError(`a PointSet with ids holds at most ${MAX_IDS} points`);
  }
  ids.forEach((id, i) => {
    const isKnown = directory.findId(id) >= 0;
    if (!takesIds && !(replaces && isKnown)) {
      throw call.typeError(
        `ids[${i}] is ${shown(id)}, but this PointSet began without ids, so it can take none`,
      );
    }
    if (isKnown && !replaces) {
      throw call.rangeError(`ids[${i}] is ${shown(id)}, which is present already; upsert replaces a point`);
    }
    if (seen.size === seen.add(id).size)
      throw call.rangeError(`ids[${i}] is ${shown(id)}, which is repeated`);
  });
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
  const count = rows ? countOf(rows) : 0;
  if (rows && space && widthOf(rows) !== space.width) {
    throw call.rangeError(
      `${rows.name} has width ${widthOf(rows)}, but the PointSet has width ${space.width}`,
    );
  }
  if (directory.nextIndex + count > SD_MAX_INDEX) {
    throw call.rangeError(`a PointSet gives out at most ${SD_MAX_INDEX} indices, and this would take more`);
  }
  checkIds(call, set, change);
  set.beginChange();
  directory.open(count);
  const replaced = replaces ? ids?.map((id) => directory.findId(id)) : undefined;
  if (replaced) set.ownRows(call, replaced);
  const size = set.listSize(0);
  let runs;
  // A job that fails ends this generator without an exception in it, so only `finally` can undo.
  try {
    runs = rows ? yield* appendRows(call, set, rows) : [];
  } finally {
    if (!runs) {
      blocks.truncate(0, size);
      Object.assign(set, { space, storage });
    }
  }
  if (ids && directory.nextIndex === 0) directory.useIds();
  set.enter(call, runs, ids, replaced);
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
