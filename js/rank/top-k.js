// The k largest or smallest values along an axis, or within groups of rows.
import { axisOf, flag, wholeNumber } from '../checks/arguments.js';
import { checkIds, readGroups } from '../ids/ids.js';
import { isWorthStreaming } from '../runtime/inputs.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { int32, realOf, sizeOf } from '../tensor/dtypes.js';
import { readReal } from '../tensor/operand.js';
import { deliverNamed, makeResult, refuseOut } from '../tensor/results.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_plan_top_k } from '../wasm/rank.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call, Steps } from '../runtime/call.js'
 */

const OPTIONS = computeOptions('axis', 'index', 'size', 'ignoreIndex', 'smallest');

/**
 * @param {Call} call
 * @param {Options} options
 * @param {number} rows
 */
function readIds(call, options, rows) {
  if (options.index === undefined) {
    const stray = ['size', 'ignoreIndex'].find((name) => options[name] !== undefined);
    if (stray) throw call.typeError(`${stray} goes with index, but there is none`);
    return { size: 1, ignored: NaN };
  }
  const { index, grouping, segments, ignored = -1 } = readGroups(call, options.index, rows, options);
  return { ids: index ?? grouping?.ids, size: segments, ignored };
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} count
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* topK(call, input, count, given) {
  const options = readOptions(call, given, OPTIONS);
  refuseOut(call);
  const k = wholeNumber(call, 'k', count, 0, SD_MAX_INDEX);
  const smallest = flag(call, 'smallest', options.smallest);
  const x = readReal(call, 'x', input);
  const axis = axisOf(call, options.axis ?? (options.index === undefined ? -1 : 0), x.shape.length);
  const rows = x.shape[axis];
  if (rows > SD_MAX_INDEX) {
    throw call.rangeError(
      `x has ${rows} slices along axis ${axis}, but at most ${SD_MAX_INDEX} can be ranked`,
    );
  }
  const { ids, size, ignored } = readIds(call, options, rows);

  const shape = [...x.shape.slice(0, axis), ...(ids ? [size, k] : [k]), ...x.shape.slice(axis + 1)];
  const values = makeResult(call, shape, realOf(x.dtype));
  const indices = makeResult(call, [...shape], int32);
  if (sizeOf(shape) > 0) {
    const { inputs } = call;
    inputs.streaming = isWorthStreaming(x);
    const request = {
      x: inputs.streamed(x),
      outer: sizeOf(x.shape, 0, axis),
      rows,
      width: sizeOf(x.shape, axis + 1),
      ids: ids && (inputs.streaming ? inputs.streamed(ids) : inputs.resident(ids)),
      groups: size,
      ignored,
      k,
      smallest,
      dtype: values.dtype.code,
      values: values.at,
      indices: indices.at,
    };
    const job = call.memory.job();
    sd_plan_top_k(job, request);
    yield job;
  } else if (ids) {
    checkIds(call, ids, size, 0, { ignored });
  }
  return yield* deliverNamed(call, [
    ['values', values],
    ['indices', indices],
  ]);
}
