// Picking slices by id.
import { axisOf } from '../checks/arguments.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { threadCount } from '../runtime/pool.js';
import { copyOut } from '../runtime/transfer.js';
import { sizeOf } from '../tensor/dtypes.js';
import { readOperand } from '../tensor/operand.js';
import { deliver, makeArray, makeResult, SLICE_BYTES } from '../tensor/results.js';
import { Tensor } from '../tensor/tensor.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_gather } from '../wasm/index.js';
import { checkIds, Groups, ignoredId, readIndex, useGroups } from './ids.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 */

const OPTIONS = computeOptions('axis', 'ignoreIndex');
/** Fetching one row from a JS array costs about as much as copying this many bytes. */
const FETCH_BYTES = 2048;
/** On one thread, a large result passes through a block of this size, which stays in the cache. */
const BLOCK_BYTES = 1 << 18;
/** On several, a block must also be worth waking the workers for. */
const SHARED_BLOCK_BYTES = 16 << 20;
/** That block leaves the cache, which only a gather that reads this much makes up for. A row is at least a cache line. */
const SHARED_READ_BYTES = 32 << 20;
const LINE_BYTES = 64;

/**
 * The slices to pick from: a source, its shape and dtype as read, and the axis of the slices.
 * @typedef {{ source: number, shape: readonly number[], dtype: Dtype, axis: number }} Table
 */

/**
 * @param {Call} call
 * @param {Table} table
 * @param {number} ids checked
 * @param {number} count
 * @param {number} out
 */
export function describeGather(call, { source, shape, dtype, axis }, ids, count, out) {
  const job = call.memory.job();
  const width = sizeOf(shape, axis + 1) * dtype.parts;
  sd_gather(job, {
    x: source,
    outer: sizeOf(shape, 0, axis),
    rows: shape[axis],
    width,
    ids,
    count,
    out,
    dtype: dtype.code,
  });
  return job;
}

/**
 * Picks slices, and hands them over.
 * @param {Call} call
 * @param {Table} table
 * @param {number} ids checked
 * @param {readonly number[]} idShape
 * @returns {Steps<unknown>}
 */
export function* pick(call, table, ids, idShape) {
  const { dtype, axis } = table;
  const shape = [...table.shape.slice(0, axis), ...idShape, ...table.shape.slice(axis + 1)];
  const count = sizeOf(idShape);
  const width = sizeOf(table.shape, axis + 1) * dtype.parts;
  const shared = threadCount() > 1 && count * Math.max(width * dtype.bytes, LINE_BYTES) >= SHARED_READ_BYTES;
  const blockBytes = shared ? SHARED_BLOCK_BYTES : BLOCK_BYTES;
  const blockRows = Math.floor(blockBytes / (width * dtype.bytes));
  const fitsBlocks = sizeOf(shape, 0, axis) === 1 && blockRows > 0 && count > blockRows;
  // A stream must be read before the call first waits, and an abort must leave `out` untouched.
  if (!fitsBlocks || call.keep || call.inputs.streaming || (call.out && call.signal)) {
    const result = makeResult(call, shape, dtype);
    yield describeGather(call, table, ids, count, result.at);
    return yield* deliver(call, result);
  }
  const data = makeArray(call, shape, dtype);
  const block = call.memory.temporary(blockBytes);
  const slice = SLICE_BYTES / dtype.bytes;
  const { share } = call.progress;
  for (let first = 0, sinceTurn = 0; first < count; first += blockRows) {
    const rows = Math.min(blockRows, count - first);
    call.progress.share = (share * rows) / (count - share * first);
    yield describeGather(call, table, ids + 4 * first, rows, block);
    for (let done = 0; done < rows * width; done += slice) {
      const length = Math.min(slice, rows * width - done);
      copyOut(block + done * dtype.bytes, dtype, data, first * width + done, length);
      if ((sinceTurn += length) < slice) continue;
      sinceTurn = 0;
      yield;
    }
  }
  return new Tensor(data, shape, dtype.name);
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} picks
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* gather(call, input, picks, given) {
  const options = readOptions(call, given, OPTIONS);
  const x = readOperand(call, 'x', input);
  const { shape, dtype } = x;
  const axis = axisOf(call, options.axis ?? 0, shape.length);
  const grouping = picks instanceof Groups ? useGroups(call, picks, options) : undefined;
  const index = grouping ? grouping.ids : readIndex(call, 'index', picks);
  // A few rows of a large table are fetched from where they are.
  const rowCost = FETCH_BYTES + sizeOf(shape, axis + 1) * dtype.parts * dtype.bytes;
  call.inputs.streaming = !x.inWasm && sizeOf(shape, 0, axis) * index.length * rowCost < x.bytes;
  const source = call.inputs.streaming ? call.inputs.streamed(x) : call.inputs.resident(x, dtype.read);
  const ids = call.memory.temporary(4 * index.length);
  const tooLong = shape[axis] > SD_MAX_INDEX;
  index.limit = tooLong
    ? `an id must lie in 0…${SD_MAX_INDEX - 1}`
    : `x has ${shape[axis]} slices along axis ${axis}`;
  checkIds(call, index, tooLong ? SD_MAX_INDEX : shape[axis], ids, {
    ignored: grouping ? -1 : ignoredId(call, options),
  });
  return yield* pick(call, { source, shape, dtype: dtype.read, axis }, ids, index.shape);
}
