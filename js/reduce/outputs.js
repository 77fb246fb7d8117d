// The results of a reduction: their dtypes and shapes, what stands in for an empty one, and their form.
import { shown } from '../checks/errors.js';
import { canHold } from '../tensor/convert.js';
import { complex128, complex64, float32, int32, realOf } from '../tensor/dtypes.js';
import { deliver, deliverNamed, makeResult, refuseOut } from '../tensor/results.js';
import { SD_GIVES_COUNT, SD_GIVES_ELEMENT, SD_GIVES_FLOAT, SD_GIVES_POSITION } from '../wasm/reduce.js';
import { NUMPY, REDUCERS } from './reducers.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Options } from '../checks/arguments.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Placed } from '../tensor/resident.js'
 * @import { sd_output } from '../wasm/reduce.js'
 * @import { Reducer, Reduction } from './reducers.js'
 */

/**
 * @typedef {object} Layout
 * @property {Dtype} dtype of the values, as read
 * @property {number[]} shape of one reducer's result
 * @property {boolean} hasFeatures whether its last axis comes after the segments'
 * @property {Dtype} [counts] their dtype, if not int32
 */

/**
 * The dtype of a reducer's own result.
 * @param {Call} call
 * @param {Reducer} reducer
 * @param {Layout} layout
 */
function resultDtype(call, { name, traits }, { dtype, counts = int32 }) {
  const complex = dtype.parts === 2;
  if (complex && !traits.takes_complex)
    throw call.typeError(`${name} needs real values, but these are ${dtype.name}`);
  if (traits.gives === SD_GIVES_COUNT) return counts;
  if (traits.gives === SD_GIVES_POSITION) return int32;
  if (traits.gives === SD_GIVES_ELEMENT) return dtype;
  if (traits.gives === SD_GIVES_FLOAT && complex) return realOf(dtype) === float32 ? complex64 : complex128;
  return realOf(dtype);
}

/**
 * The `empty` option for one of the call's reducers, if it applies.
 * @param {Call} call
 * @param {Reduction} reduction
 * @param {number} i
 * @param {Dtype} dtype of its result
 */
export function emptyOption(call, { empty, names, reducers }, i, dtype) {
  const reducer = reducers[i];
  if (empty === undefined || reducer.traits.whole) return undefined;
  let value = empty;
  if (typeof empty === 'object') {
    const keyed = /** @type {Options} */ (empty);
    value = keyed[names[i]] ?? Object.entries(keyed).find(([key]) => REDUCERS.get(key) === reducer)?.[1];
    if (value === undefined) return undefined;
  }
  if (typeof value !== 'number')
    throw call.typeError(`empty.${names[i]} is ${shown(value)}, but must be a number`);
  if (!canHold(dtype, value))
    throw call.rangeError(`empty is ${value}, which the ${dtype.name} result of ${names[i]} cannot hold`);
  return value;
}

/**
 * One result for all the reducers of a `|` list.
 * @param {Call} call
 * @param {Reduction} reduction
 * @param {Layout} layout
 * @param {Dtype[]} dtypes of their own results
 */
function makeJoined(call, { names }, { dtype, shape, hasFeatures }, dtypes) {
  if (!hasFeatures) {
    throw call.rangeError(
      `'${names.join('|')}' joins along a feature axis, but the values have none after the reduced one`,
    );
  }
  const joined = [...shape.slice(0, -1), shape[shape.length - 1] * names.length];
  return makeResult(call, joined, dtypes.find(({ parts }) => parts === 2) ?? realOf(dtype));
}

/**
 * Makes room for each reducer's result, and describes it to the kernels.
 * `needsValues` is the first reducer that has no result for an empty group.
 * @param {Call} call
 * @param {Reduction} reduction
 * @param {Layout} layout
 * @returns {{ results: Placed[], outputs: sd_output[], needsValues: Reducer | undefined }}
 */
export function makeOutputs(call, reduction, layout) {
  const { form, reducers, convention, q, listsQ } = reduction;
  const { shape } = layout;
  if (form === 'keyed') refuseOut(call);
  const dtypes = reducers.map((reducer) => resultDtype(call, reducer, layout));
  const joined = form === 'joined' ? makeJoined(call, reduction, layout, dtypes) : undefined;
  const run = joined ? shape[shape.length - 1] * joined.dtype.parts : 0;
  const results = [];
  const outputs = [];
  let needsValues;
  for (let i = 0; i < reducers.length; i++) {
    const { code, traits, nothing } = reducers[i];
    const listed = listsQ && traits.takes_q ? q : undefined;
    const result = joined ?? makeResult(call, listed ? [...shape, listed.length] : shape.slice(), dtypes[i]);
    const { dtype } = result;
    const empty = emptyOption(call, reduction, i, dtype);
    const usual = nothing[convention];
    const infinite = dtype.range && usual !== undefined && !Number.isFinite(usual);
    if (usual === undefined && empty === undefined) needsValues ??= reducers[i];
    results.push(result);
    if (listed?.length === 0) continue;
    outputs.push({
      reducer: code,
      out: result.at + i * run * dtype.bytes,
      dtype: dtype.code,
      as_complex: dtype.parts === 2,
      run,
      pitch: run * reducers.length,
      of_nothing: empty ?? (infinite ? dtype.range?.[Number(usual > 0)] : usual) ?? 0,
      of_missing: empty ?? nothing[NUMPY] ?? (traits.whole ? -1 : NaN),
      reports_empty: false,
    });
  }
  return { results, outputs, needsValues };
}

/**
 * @param {Call} call
 * @param {Reducer} reducer
 * @param {string} rule for a reducer that does not take `empty`
 */
export function noValuesError(call, { name, traits }, rule) {
  return call.rangeError(
    `${name} of no values has no result; ${traits.whole ? rule : 'give one with the option empty'}`,
  );
}

/**
 * Hands the results over in the form that `op` asks for.
 * @param {Call} call
 * @param {Reduction} reduction
 * @param {Placed[]} results
 * @returns {Steps<unknown>}
 */
export function deliverOutputs(call, { form, names }, results) {
  if (form !== 'keyed') return deliver(call, results[0]);
  return deliverNamed(
    call,
    results.map((result, i) => [names[i], result]),
  );
}
