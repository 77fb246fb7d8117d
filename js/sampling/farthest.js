// Farthest-point sampling.
import { wholeNumber } from '../checks/arguments.js';
import { METRIC_OPTIONS } from '../distance/metrics.js';
import { readSides } from '../distance/sides.js';
import { Grouping, readIndex, segmentCount } from '../ids/ids.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { viewOf } from '../runtime/transfer.js';
import { checkByIndex } from '../search/filters.js';
import { int32 } from '../tensor/dtypes.js';
import { deliver, makeResult } from '../tensor/results.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_gather } from '../wasm/index.js';
import { sd_plan_farthest } from '../wasm/sampling.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Selection, SetState } from '../search/sets.js'
 */

const OPTIONS = computeOptions('metric', 'start', 'batch', ...METRIC_OPTIONS);

/**
 * Where the first pick is among the points.
 * @param {Call} call
 * @param {unknown} given an index
 * @param {number} count of the points
 * @param {Selection | undefined} present the points, if they are a set's
 */
function readStart(call, given, count, present) {
  const start = wholeNumber(call, 'start', given, 0, SD_MAX_INDEX);
  const first = (present?.indices ?? 0) / 4;
  const position = present
    ? viewOf(int32)
        .subarray(first, first + count)
        .indexOf(start)
    : start;
  // The default may be given for no points too.
  if (start === 0 && count === 0) return 0;
  if (position < 0 || position >= count) {
    throw call.rangeError(`start is ${start}, but none of the ${count} points has that index`);
  }
  return position;
}

/**
 * Sorts the points by batch.
 * @param {Call} call
 * @param {Grouping} batches with an id for each index
 * @param {Selection | undefined} present the points, if they are a set's
 */
function* sortByBatch(call, batches, present) {
  if (!present) return yield* batches.sorted(call);
  const { indices, count } = present;
  const ids = call.memory.temporary(4 * count);
  const job = call.memory.job();
  const x = call.inputs.resident(batches.ids);
  sd_gather(job, {
    x,
    outer: 1,
    rows: batches.ids.length,
    width: 1,
    ids: indices,
    count,
    out: ids,
    dtype: int32.code,
  });
  call.progress.share = 0.01;
  yield job;
  return yield* new Grouping(call.memory.child(), ids, count, batches.size).sorted(call);
}

/**
 * @param {Call} call
 * @param {unknown} points
 * @param {unknown} wanted
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* farthestPoints(call, points, wanted, given) {
  const options = readOptions(call, given, OPTIONS);
  const count = wholeNumber(call, 'count', wanted, 0, SD_MAX_INDEX);
  const { space, y } = readSides(call, undefined, ['points', points, false], options.metric, options);
  const batch =
    options.batch === undefined ? undefined : checkByIndex(call, readIndex(call, 'batch', options.batch), y);
  if (batch && options.start) {
    throw call.typeError('start does not go with batch: each batch starts from its first point');
  }
  const snapshot = /** @type {SetState | undefined} */ (y.set)?.snapshot(call);
  const present = snapshot?.select(call);
  const start = batch || options.start === undefined ? 0 : readStart(call, options.start, y.count, present);
  let rows = y.rows ? call.inputs.resident(y.rows, space.stored) : 0;
  const batches = batch && Grouping.of(call, batch, segmentCount(call, batch), NaN);
  const picks = makeResult(call, batches ? [batches.size, count] : [count], int32);

  if (snapshot && present?.count) {
    rows = call.inputs.resident(yield* snapshot.gather(call, present.slots, present.count));
  } else if (!snapshot) {
    yield* space.check(call, rows, y.count);
    yield* space.prepare(call, { pairs: y.count * count });
  }
  const clouds = batches ? batches.size : 1;
  if (clouds * count > 0) {
    const sorted = batches && (yield* sortByBatch(call, batches, present));
    const job = call.memory.job();
    sd_plan_farthest(job, {
      space: space.request,
      rows,
      row_count: y.count,
      indices: present?.indices,
      order: sorted?.order,
      offsets: sorted?.offsets,
      clouds,
      start,
      count,
      picks: picks.at,
    });
    yield job;
  }
  return yield* deliver(call, picks);
}
