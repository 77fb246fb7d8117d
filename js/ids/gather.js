// Picking slices by id.
import { axisOf } from '../checks/arguments.js';
import { computeOptions, readOptions } from '../runtime/options.js';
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
/** A large result passes through a block of this size, which stays in the cache. */
const BLOCK_BYTES = 1 << 18;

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
  sd_gather(job, source, sizeOf(shape, 0, axis), shape[axis], width, ids, count, out, dtype.code);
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
  const blockRows = Math.floor(BLOCK_BYTES / (width * dtype.bytes));
  if (
    call.keep ||
    (call.out && call.signal) ||
    call.inputs.streaming ||
    sizeOf(shape, 0, axis) !== 1 ||
    blockRows === 0 ||
    count <= blockRows
  ) {
    const result = makeResult(call, shape, dtype);
    yield describeGather(call, table, ids, count, result.at);
    return yield* deliver(call, result);
  }
  const block = call.memory.temporary(BLOCK_BYTES);
  const data = makeArray(call, shape, dtype);
  const { share } = call.progress;
  for (let first = 0, blocks = 1; first < count; first += blockRows, blocks++) {
    const rows = Math.min(blockRows, count - first);
    call.progress.share = (share * rows) / (count - share * first);
    yield describeGather(call, table, ids + 4 * first, rows, block);
    copyOut(block, dtype, data, first * width, rows * width);
    if (blocks % (SLICE_BYTES / BLOCK_BYTES) === 0) yield;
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
