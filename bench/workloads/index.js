// A Spec says in plain data what to measure; a Workload is its inputs, its call and its plain loop.
import { DISTANCE_VERBS } from './distances.js';
import { HANDLE_VERBS } from './handles.js';
import { LAYER_VERBS } from './layers.js';
import { POINT_VERBS } from './points.js';
import { SEGMENT_VERBS } from './segments.js';
import { TABLE_VERBS } from './tables.js';

/**
 * @typedef {object} Spec
 * @property {string} verb
 * @property {string} [op] a metric, a reducer, or reducers joined by commas
 * @property {string} [dtype] float32 if absent
 * @property {string} [data] the distribution; uniform if absent
 * @property {string} [form] one of FORMS; async if absent
 * @property {string} [option] 'weights' or 'skipNaN', with the reducer sum
 * @property {number} rows of values, of edges, or of points
 * @property {number} width
 * @property {number} [size] segments or nodes; in `reduce`, the length of an axis before the reduced one
 * @property {number} [queries]
 * @property {number} [k] in `radius`, about how many neighbours a query has; in `linear`, the outputs
 * @property {number} [mask] the share of the points that a mask lets through
 * @property {number} seed
 */

/**
 * @typedef {object} Workload
 * @property {import('../data/values.js').Matrix[]} tensors
 * @property {Int32Array[]} [indexes] what else a call must read
 * @property {{ ids?: Int32Array, source?: Int32Array, offsets?: Int32Array }} [grouping] in a reduction
 * @property {number} work elements, or pairs of them, that the call visits
 * @property {(inputs: any[], resident: boolean) => any[]} prepare the call's arguments, from the tensors in some form
 * @property {(api: any, args: any[], options: object) => any} call
 * @property {(handle: any) => any[]} [use] where the call makes a handle: the arrays to check it by
 * @property {(arrays: any[], rows?: number) => any} plain
 * @property {{ rows: number, of: number }} [sample] the queries to which a slow plain loop is held
 * @property {(arrays: any[], expected: any) => void} check
 */

/**
 * A verb that is swept on float32 and float64 alone, with no metric or reducer to choose.
 * @typedef {object} FloatVerb
 * @property {(spec: Spec) => Promise<Workload>} build
 * @property {(random: import('../data/random.js').Random, rows: number) => Partial<Spec>} [draw] its other sizes,
 *   for about the work of one pass over so many rows
 * @property {string[]} [forms] those of FORMS that it takes, if not all
 * @property {number} [width] if it takes only one
 */

export const FLOAT_VERBS = { ...LAYER_VERBS, ...POINT_VERBS, ...TABLE_VERBS };

/** @type {Record<string, (spec: Spec) => Promise<Workload>>} */
const VERBS = { ...SEGMENT_VERBS, ...DISTANCE_VERBS, ...HANDLE_VERBS };

/** @param {Spec} spec */
export function buildWorkload(spec) {
  return (FLOAT_VERBS[spec.verb]?.build ?? VERBS[spec.verb])(spec);
}

/**
 * Safe to paste into --only.
 * @param {Spec} spec
 */
export function labelOf(spec) {
  const words = [spec.verb, spec.op, spec.option, spec.dtype, spec.data, spec.form];
  const sizes = /** @type {const} */ (['queries', 'rows', 'width', 'size', 'k', 'mask']);
  return [...words, ...sizes.map((name) => spec[name] && `${name}=${spec[name]}`)].filter(Boolean).join(' ');
}

/**
 * The same call on few rows and queries, for --quick.
 * @template {Omit<Spec, 'seed'>} S
 * @param {S} spec
 * @returns {S}
 */
export function shrunk(spec) {
  const { rows, size, queries } = spec;
  const fewerRows = Math.min(rows, 500);
  return {
    ...spec,
    rows: fewerRows,
    size: size && Math.ceil((size * fewerRows) / rows),
    queries: queries && Math.min(8, queries),
  };
}
