// The reducers: their names, their dtypes, and what each gives for nothing.
import { checkKeys, flag, named, number } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { canHold } from '../tensor/convert.js';
import { complex128, complex64, float32, int32, realOf } from '../tensor/dtypes.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Options } from '../checks/arguments.js'
 */

/**
 * Whose conventions a verb follows for empty segments; a column of `nothing`.
 * @typedef {0 | 1 | 2} Convention
 */
export const NUMPY = 0;
export const PYG = 1;
export const TFGNN = 2;

/**
 * @typedef {object} Reducer
 * @property {string} name
 * @property {number} code its sd_reducer
 * @property {(number | undefined)[]} nothing by convention; undefined is an error
 * @property {'sum' | 'spread' | 'product' | 'extreme' | 'count' | 'position' | 'real' | 'quantile'} kind
 */

/** @type {[string, number, Reducer['kind'], ...Reducer['nothing']][]} */
const TABLE = [
  ['sum', 0, 'sum', 0, 0, 0],
  ['mean', 1, 'sum', NaN, 0, 0],
  ['var', 2, 'spread', NaN, 0, 0],
  ['std', 3, 'spread', NaN, 0, 0],
  ['max', 4, 'extreme', undefined, 0, -Infinity],
  ['min', 5, 'extreme', undefined, 0, Infinity],
  ['max_no_inf', 4, 'extreme', 0, 0, 0],
  ['min_no_inf', 5, 'extreme', 0, 0, 0],
  ['count', 6, 'count', 0, 0, 0],
  ['argmax', 7, 'position', undefined, -1, -1],
  ['argmin', 8, 'position', undefined, -1, -1],
  ['prod', 9, 'product', 1, 1, 1],
  ['logsumexp', 10, 'real', -Infinity, -Infinity, -Infinity],
  ['median', 11, 'quantile', NaN, 0, 0],
  ['quantile', 11, 'quantile', NaN, 0, 0],
];
const MAX_OUTPUTS = 24;

/** @type {Map<string, Reducer>} */
export const REDUCERS = new Map(
  TABLE.map(([name, code, kind, ...nothing]) => [name, { name, code, kind, nothing }]),
);
for (const [alias, name] of Object.entries({ add: 'sum', mul: 'prod' })) {
  REDUCERS.set(alias, /** @type {Reducer} */ (REDUCERS.get(name)));
}
const REDUCER_NAMES = new Set(REDUCERS.keys());

export const REDUCER_OPTIONS = ['correction', 'weights', 'skipNaN', 'empty', 'q'];

/**
 * The reducers of a call, with their options.
 * @typedef {object} Reduction
 * @property {'single' | 'keyed' | 'joined'} form
 * @property {string[]} names as given
 * @property {Reducer[]} reducers
 * @property {Convention} convention
 * @property {boolean} skipNaN
 * @property {number} correction
 * @property {number} q
 * @property {unknown} empty
 */

/**
 * @param {Call} call
 * @param {unknown} op
 * @param {Options} options
 * @param {Convention} convention
 * @returns {Reduction}
 */
export function readReduction(call, op, options, convention) {
  const joined = typeof op === 'string' && op.includes('|');
  if (joined && convention === NUMPY)
    throw call.typeError(`op is ${shown(op)}, but here several reducers go in an array`);
  const names = joined ? op.split('|') : Array.isArray(op) ? [...new Set(op)] : [op];
  if (names.length === 0) throw call.typeError('op is an empty array, but must name a reducer');
  const reducers = names.map((name) => named(call, 'reducer', REDUCERS, name));
  if (names.length > MAX_OUTPUTS)
    throw call.rangeError(`op joins ${names.length} reducers, but at most ${MAX_OUTPUTS} can be`);
  let q = 0.5;
  for (const { name, kind } of reducers) {
    if (joined && (kind === 'count' || kind === 'position')) {
      throw call.typeError(`${name} gives int32, so it cannot be joined with |; use an array of reducers`);
    }
    if (name === 'quantile' || options.q !== undefined) q = number(call, 'q', options.q);
  }
  if (q < 0 || q > 1) throw call.rangeError(`q is ${q}, but must lie in 0…1`);
  const { empty } = options;
  if (empty !== undefined && typeof empty !== 'number') checkKeys(call, empty, REDUCER_NAMES, 'reducer');
  return {
    form: joined ? 'joined' : Array.isArray(op) ? 'keyed' : 'single',
    names,
    reducers,
    convention,
    skipNaN: flag(call, 'skipNaN', options.skipNaN),
    correction: options.correction === undefined ? 0 : number(call, 'correction', options.correction),
    q,
    empty,
  };
}

/**
 * The dtype of a reducer's own result.
 * @param {Call} call
 * @param {Reducer} reducer
 * @param {Dtype} dtype of the values, as read
 */
export function resultDtype(call, { name, kind }, dtype) {
  if (kind === 'count') return int32;
  if (kind === 'spread') return realOf(dtype);
  if (dtype.parts === 2) {
    if (kind === 'sum' || kind === 'product') return realOf(dtype) === float32 ? complex64 : complex128;
    throw call.typeError(`${name} needs real values, but these are ${dtype.name}`);
  }
  if (kind === 'position') return int32;
  return kind === 'extreme' ? dtype : realOf(dtype);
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
  if (empty === undefined || reducer.kind === 'count' || reducer.kind === 'position') return undefined;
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
