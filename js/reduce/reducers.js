// The reducers' names and empty results, and reading them and their options from a call.
// All their other traits come from src/reduce/reducers/table.h.
import { checkKeys, flag, named, number } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import * as wasm from '../wasm/reduce.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Options } from '../checks/arguments.js'
 */

/**
 * Whose conventions a verb follows for empty groups.
 * @typedef {0 | 1 | 2} Convention
 */
export const NUMPY = 0;
export const PYG = 1;
export const TFGNN = 2;

/** An empty group is an error. */
const NONE = undefined;

/**
 * A name, its sd_reducer, and its result for an empty group under each convention.
 * @type {[string, number, ...(number | undefined)[]][]}
 */
const TABLE = [
  ['sum', wasm.SD_SUM, 0, 0, 0],
  ['mean', wasm.SD_MEAN, NaN, 0, 0],
  ['var', wasm.SD_VAR, NaN, 0, 0],
  ['std', wasm.SD_STD, NaN, 0, 0],
  ['max', wasm.SD_MAX, NONE, 0, -Infinity],
  ['min', wasm.SD_MIN, NONE, 0, Infinity],
  ['max_no_inf', wasm.SD_MAX, 0, 0, 0],
  ['min_no_inf', wasm.SD_MIN, 0, 0, 0],
  ['count', wasm.SD_COUNT, 0, 0, 0],
  ['argmax', wasm.SD_ARGMAX, NONE, -1, -1],
  ['argmin', wasm.SD_ARGMIN, NONE, -1, -1],
  ['first', wasm.SD_FIRST, NONE, 0, 0],
  ['last', wasm.SD_LAST, NONE, 0, 0],
  ['prod', wasm.SD_PROD, 1, 1, 1],
  ['logsumexp', wasm.SD_LOGSUMEXP, -Infinity, -Infinity, -Infinity],
  ['median', wasm.SD_MEDIAN, NaN, 0, 0],
  ['quantile', wasm.SD_QUANTILE, NaN, 0, 0],
];
const ALIASES = { add: 'sum', mul: 'prod', amax: 'max', amin: 'min' };

/** @param {number} code */
function traitsOf(code) {
  const traits = wasm.sd_reducer_traits_of(code);
  const whole = traits.gives === wasm.SD_GIVES_COUNT || traits.gives === wasm.SD_GIVES_POSITION;
  return { ...traits, whole, selects: traits.gives === wasm.SD_GIVES_QUANTILE };
}

export class Reducer {
  /** @type {ReturnType<typeof traitsOf> | undefined} */
  #traits;

  /** @param {(typeof TABLE)[number]} row */
  constructor([name, code, ...nothing]) {
    this.name = name;
    this.code = code;
    this.nothing = nothing;
  }

  /** They are read on first use, since importing must not load the kernels. */
  get traits() {
    return (this.#traits ??= traitsOf(this.code));
  }
}

/** @type {Map<string, Reducer>} */
export const REDUCERS = new Map(TABLE.map((row) => [row[0], new Reducer(row)]));
for (const [alias, name] of Object.entries(ALIASES)) {
  REDUCERS.set(alias, /** @type {Reducer} */ (REDUCERS.get(name)));
}
const REDUCER_NAMES = new Set(REDUCERS.keys());

/** The reducers whose results depend on weights, for a message. */
export function weightedNames() {
  const names = [...new Set(REDUCERS.values())]
    .filter(({ traits }) => traits.takes_weights && !traits.whole)
    .map(({ name }) => name);
  return `${names.slice(0, -1).join(', ')} and ${names.at(-1)}`;
}

export const REDUCER_OPTIONS = ['correction', 'weights', 'mask', 'skipNaN', 'empty', 'q'];

/**
 * The reducers of a call, with their options.
 * @typedef {object} Reduction
 * @property {'single' | 'keyed' | 'joined'} form
 * @property {string[]} names as given
 * @property {Reducer[]} reducers
 * @property {Convention} convention
 * @property {boolean} skipNaN
 * @property {number} correction
 * @property {number[] | undefined} q
 * @property {boolean} listsQ whether `q` was a list, and so adds an axis
 * @property {unknown} empty
 */

/** @type {(value: unknown) => value is ArrayLike<unknown>} */
const isList = (value) => Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

/**
 * @param {Call} call
 * @param {Reducer[]} reducers
 * @param {unknown} q
 */
function readQ(call, reducers, q) {
  if (!reducers.some(({ traits }) => traits.takes_q)) {
    if (q === undefined) return undefined;
    throw call.typeError(
      `q goes with quantile, but op has only ${reducers.map(({ name }) => name).join(', ')}`,
    );
  }
  return Array.from(isList(q) ? q : [q], (given, i) => {
    const name = isList(q) ? `q[${i}]` : 'q';
    const value = number(call, name, given);
    if (value < 0 || value > 1) throw call.rangeError(`${name} is ${value}, but must lie in 0…1`);
    return value;
  });
}

/**
 * @param {Call} call
 * @param {unknown} op
 * @param {Options} options
 * @param {Convention} convention
 * @returns {Reduction}
 */
export function readReduction(call, op, { q, empty, skipNaN, correction }, convention) {
  const joined = typeof op === 'string' && op.includes('|');
  if (joined && convention === NUMPY)
    throw call.typeError(`op is ${shown(op)}, but here several reducers go in an array`);
  const names = joined ? op.split('|') : Array.isArray(op) ? [...new Set(op)] : [op];
  if (names.length === 0) throw call.typeError('op is an empty array, but must name a reducer');
  const reducers = names.map((name) => named(call, 'reducer', REDUCERS, name));
  if (names.length > wasm.SD_MAX_OUTPUTS)
    throw call.rangeError(`op joins ${names.length} reducers, but at most ${wasm.SD_MAX_OUTPUTS} can be`);
  const whole = joined && reducers.find(({ traits }) => traits.whole);
  if (whole)
    throw call.typeError(
      `${whole.name} gives int32, so it cannot be joined with |; use an array of reducers`,
    );
  if (joined && isList(q))
    throw call.typeError('several q add an axis, so they cannot be joined with |; use an array of reducers');
  if (empty !== undefined && typeof empty !== 'number') checkKeys(call, empty, REDUCER_NAMES, 'reducer');
  return {
    form: joined ? 'joined' : Array.isArray(op) ? 'keyed' : 'single',
    names,
    reducers,
    convention,
    skipNaN: flag(call, 'skipNaN', skipNaN),
    correction: correction === undefined ? 0 : number(call, 'correction', correction),
    q: readQ(call, reducers, q),
    listsQ: isList(q),
    empty,
  };
}
