// Which points each query may find: `mask`, `only`, and batches.
import { shown } from '../checks/errors.js';
import { Grouping, intAt, readIndex } from '../ids/ids.js';
import { runHere } from '../runtime/job.js';
import { viewOf } from '../runtime/transfer.js';
import { int32 } from '../tensor/dtypes.js';
import { checkVector, operandAt, readReal } from '../tensor/operand.js';
import { SD_OUTCOME, sd_job_get } from '../wasm/core.js';
import { sd_gather } from '../wasm/index.js';
import { sd_plan_match } from '../wasm/search.js';
import { distinctAscending } from './ids.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Side } from '../distance/sides.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Id } from './ids.js'
 * @import { Search } from './search.js'
 * @import { Selection, SetState } from './sets.js'
 */

/**
 * @typedef {{ only?: Id[], mask?: Operand, queryBatch?: Operand, pointBatch?: Operand }} Filters
 */

/**
 * An sd_search_filter. With batches, its slots are not by group until `groupByBatch`.
 * @typedef {object} Match
 * @property {number} slots
 * @property {number} offsets
 * @property {number} count
 * @property {number} groups
 * @property {number} [point_groups]
 * @property {number} [query_groups]
 * @property {number} [query_order]
 * @property {number} [slotGroups]
 */

export const FILTER_OPTIONS = ['mask', 'only', 'queryBatch', 'pointBatch'];

/**
 * Checks an input that has an entry for each index of the points.
 * @param {Call} call
 * @param {Operand} operand
 * @param {Side} points
 */
export function checkByIndex(call, operand, { set, count }) {
  const length = /** @type {SetState | undefined} */ (set)?.nextIndex ?? count;
  return checkVector(
    call,
    operand,
    length,
    length === count ? 'points' : "indices below the set's nextIndex",
  );
}

/**
 * @param {Call} call
 * @param {Side} queries
 * @param {Side} points
 * @param {Options} options
 * @param {Id[] | undefined} only
 * @returns {Filters}
 */
export function readFilters(call, queries, points, { mask, queryBatch, pointBatch }, only) {
  if ((queryBatch === undefined) !== (pointBatch === undefined)) {
    throw call.typeError('queryBatch and pointBatch go together; give both or neither');
  }
  /** @type {Filters} */
  const filters = { only };
  if (mask !== undefined) filters.mask = checkByIndex(call, readReal(call, 'mask', mask), points);
  if (queryBatch !== undefined) {
    filters.queryBatch = checkVector(
      call,
      readIndex(call, 'queryBatch', queryBatch),
      queries.count,
      'queries',
    );
    filters.pointBatch = checkByIndex(call, readIndex(call, 'pointBatch', pointBatch), points);
  }
  return filters;
}

/**
 * The rows of a matrix that `only` names, and the address of their indices. No others are read.
 * @param {Call} call
 * @param {Operand} rows
 * @param {Id[]} only
 */
export function gatherRows(call, rows, only) {
  const text = only.findIndex((id) => typeof id === 'string');
  if (text >= 0) throw call.typeError(`only[${text}] is ${shown(only[text])}, but a matrix has only indices`);
  const [length, width] = rows.shape;
  const wanted = distinctAscending(Float64Array.from(/** @type {number[]} */ (only)), length);
  const indices = call.memory.descriptor(4 * wanted.length);
  viewOf(int32).set(wanted, indices / 4);
  const dtype = rows.dtype.read;
  const at = call.memory.temporary(wanted.length * width * dtype.bytes);
  const job = call.memory.job();
  sd_gather(job, {
    x: call.inputs.streamed(rows),
    outer: 1,
    rows: length,
    width,
    ids: indices,
    count: wanted.length,
    out: at,
    dtype: dtype.code,
  });
  runHere(call, job);
  const placed = { at, shape: [wanted.length, width], dtype, store: call.memory };
  return { rows: operandAt(`${rows.name}[only]`, placed), indices };
}

/**
 * @param {Search} search whose points and number of queries are known
 * @param {Filters} filters
 * @param {Selection | undefined} selected the points of a set that `only` names
 * @returns {Match | undefined}
 */
export function matchPoints(search, { mask, queryBatch, pointBatch }, selected) {
  const { call, m, n } = search;
  const { memory, inputs } = call;
  if (m === 0 || !(mask || pointBatch || selected)) return undefined;
  const offsets = memory.descriptor(8);
  if (selected && !mask && !pointBatch) {
    viewOf(int32).set([0, selected.count], offsets / 4);
    return { slots: selected.slots, offsets, count: selected.count, groups: 1 };
  }
  const indices = search.snapshot?.nextIndex ?? n;
  const request = {
    points: search.points,
    only: selected?.slots,
    only_count: selected?.count,
    queries: m,
    indices,
    // Points that are their own queries have one batch for both, by index.
    query_indices: pointBatch && queryBatch === pointBatch ? search.queryIndices : 0,
    query_ids: queryBatch && inputs.streamed(queryBatch),
    point_ids: pointBatch && inputs.streamed(pointBatch),
    mask: mask && inputs.streamed(mask),
    query_groups: pointBatch && memory.temporary(4 * m),
    point_groups: memory.temporary(4 * indices),
    slots: memory.temporary(4 * n),
    slot_groups: pointBatch && memory.temporary(4 * n),
    offsets,
  };
  const job = memory.job();
  sd_plan_match(job, request);
  runHere(call, job);
  return {
    slots: request.slots,
    offsets,
    count: intAt(offsets, 1),
    groups: sd_job_get(job, SD_OUTCOME),
    point_groups: selected ? 0 : request.point_groups,
    query_groups: request.query_groups,
    slotGroups: request.slot_groups,
  };
}

/**
 * Sorts the points and the queries by batch.
 * @param {Search} search
 * @param {Match} match
 * @returns {Steps<Match>}
 */
export function* groupByBatch({ call, m }, match) {
  const { slots, slotGroups = 0, query_groups = 0, count, groups } = match;
  const points = yield* new Grouping(call.memory.child(), slotGroups, count, groups, slots).sorted(
    call,
    false,
  );
  const queries = yield* new Grouping(call.memory.child(), query_groups, m, groups).sorted(call);
  return { ...match, slots: points.through, offsets: points.offsets, query_order: queries.order };
}
