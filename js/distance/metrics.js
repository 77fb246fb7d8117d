// The metrics' names and options. All else about a metric comes from its traits in C.
import { named, number } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { convert } from '../tensor/convert.js';
import { float64 } from '../tensor/dtypes.js';
import { readReal } from '../tensor/operand.js';
import { download } from '../tensor/resident.js';
import * as wasm from '../wasm/distance.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Call } from '../runtime/call.js'
 */

/**
 * Each metric's kind, its name, and its aliases.
 * @type {[number, string, ...string[]][]}
 */
export const METRIC_TABLE = [
  [wasm.SD_EUCLIDEAN, 'euclidean', 'l2'],
  [wasm.SD_SQEUCLIDEAN, 'sqeuclidean'],
  [wasm.SD_CITYBLOCK, 'cityblock', 'l1', 'manhattan'],
  [wasm.SD_CHEBYSHEV, 'chebyshev', 'linf'],
  [wasm.SD_MINKOWSKI, 'minkowski'],
  [wasm.SD_CANBERRA, 'canberra'],
  [wasm.SD_BRAYCURTIS, 'braycurtis'],
  [wasm.SD_HAMMING, 'hamming'],
  [wasm.SD_SEUCLIDEAN, 'seuclidean'],
  [wasm.SD_MAHALANOBIS, 'mahalanobis'],
  [wasm.SD_COSINE, 'cosine'],
  [wasm.SD_CORRELATION, 'correlation'],
  [wasm.SD_DOT, 'dot', 'inner_product'],
  [wasm.SD_JACCARD, 'jaccard'],
  [wasm.SD_DICE, 'dice'],
  [wasm.SD_RUSSELLRAO, 'russellrao'],
  [wasm.SD_ROGERSTANIMOTO, 'rogerstanimoto'],
  [wasm.SD_SOKALSNEATH, 'sokalsneath'],
  [wasm.SD_YULE, 'yule'],
  [wasm.SD_BITHAMMING, 'bithamming'],
  [wasm.SD_HAVERSINE, 'haversine'],
  [wasm.SD_KL, 'kl', 'kl_divergence'],
  [wasm.SD_JENSENSHANNON, 'jensenshannon'],
  [wasm.SD_HELLINGER, 'hellinger'],
  [wasm.SD_KL_RAFT, 'kl_raft'],
];

/** @typedef {{ data: Float64Array, shape: readonly number[] }} Parameter a copy of V or VI */

/**
 * @typedef {object} MetricOptions
 * @property {number} [p]
 * @property {Parameter} [V]
 * @property {Parameter} [VI]
 * @property {string} [degrees]
 * @property {string} [unit]
 */

/** The values of `degrees`. */
export const ANGLES = new Map([
  ['lng,lat', wasm.SD_DEGREES_LNG_LAT],
  ['lat,lng', wasm.SD_DEGREES_LAT_LNG],
]);

/** The Earth's mean radius in each `unit`. */
export const EARTH_RADII = new Map([
  ['km', 6371.0088],
  ['m', 6371008.8],
  ['mi', 6371.0088 / 1.609344],
]);

/** Minkowski distances that have kernels of their own. */
const SPECIAL_POWERS = new Map([
  [1, wasm.SD_CITYBLOCK],
  [2, wasm.SD_EUCLIDEAN],
  [Infinity, wasm.SD_CHEBYSHEV],
]);

/** A metric with its options. */
export class Metric {
  /**
   * @param {number} kind
   * @param {string} name
   * @param {MetricOptions} options as they were read; readMetric takes them back
   */
  constructor(kind, name, options) {
    this.name = name;
    this.options = options;
    this.code = SPECIAL_POWERS.get(options.p ?? NaN) ?? kind;
    this.flags = wasm.sd_metric_flags(kind);
    this.geometry = wasm.sd_metric_geometry(this.code);
    this.symmetric = !(this.flags & wasm.SD_METRIC_IS_ASYMMETRIC);
    this.largerIsNearer = Boolean(this.flags & wasm.SD_METRIC_IS_SIMILARITY);
    this.packedBits = Boolean(this.flags & wasm.SD_METRIC_TAKES_BYTES);
    this.takesPlaces = Boolean(this.flags & wasm.SD_METRIC_TAKES_PLACES);
    /** A finite radius above this must be a mistake. As a float32, π is a little larger. */
    this.maxRadius = this.takesPlaces && !options.unit ? Math.fround(Math.PI) : Infinity;
  }
}

/** @type {Map<string, { kind: number, name: string, plain?: Metric }>} */
const METRICS = new Map(
  METRIC_TABLE.flatMap(([kind, ...names]) => {
    const row = { kind, name: names[0] };
    return names.map((name) => /** @type {const} */ ([name, row]));
  }),
);

/**
 * @param {Call} call
 * @param {string} name
 * @param {unknown} given
 */
function readPower(call, name, given) {
  const p = number(call, name, given);
  if (p <= 0) throw call.rangeError(`${name} is ${p}, but must be positive`);
  return p;
}

/**
 * @param {Call} call
 * @param {string} name
 * @param {unknown} given
 * @returns {Parameter}
 */
function readParameter(call, name, given) {
  const operand = readReal(call, name, given);
  const { at, shape, dtype } = operand;
  const data = operand.data ?? download({ at, shape, dtype, store: call.memory }).data;
  const values = /** @type {Float64Array} */ (convert(call, { name, data, shape, dtype }, float64));
  return { data: values.slice(), shape };
}

/** @type {typeof readParameter} */
function readVariances(call, name, given) {
  const variances = readParameter(call, name, given);
  const bad = variances.data.findIndex((variance) => !(variance > 0));
  if (bad < 0) return variances;
  throw call.rangeError(`${name}[${bad}] is ${variances.data[bad]}, but a variance must be positive`);
}

/** @param {ReadonlyMap<string, number>} choices */
function choiceReader(choices) {
  return (/** @type {Call} */ call, /** @type {string} */ name, /** @type {any} */ given) => {
    if (choices.has(given)) return given;
    const names = [...choices.keys()].map(shown);
    const expected = `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
    throw call.typeError(`${name} is ${shown(given)}, but must be ${expected}`);
  };
}

/**
 * Each option, with the flag of the metrics that take it.
 * @type {{ key: keyof MetricOptions, flag: number, read: (call: Call, name: string, given: unknown) => any,
 *   required?: boolean, fallback?: number }[]}
 */
const OPTIONS = [
  { key: 'p', flag: wasm.SD_METRIC_TAKES_P, read: readPower, fallback: 2 },
  { key: 'V', flag: wasm.SD_METRIC_TAKES_V, read: readVariances, required: true },
  { key: 'VI', flag: wasm.SD_METRIC_TAKES_VI, read: readParameter, required: true },
  { key: 'degrees', flag: wasm.SD_METRIC_TAKES_PLACES, read: choiceReader(ANGLES) },
  { key: 'unit', flag: wasm.SD_METRIC_TAKES_PLACES, read: choiceReader(EARTH_RADII) },
];

export const METRIC_OPTIONS = OPTIONS.map(({ key }) => key);
const TAKES_OPTIONS = OPTIONS.reduce((flags, { flag }) => flags | flag, 0);

/**
 * Most calls have none, and looking each one up is a twentieth of a small call.
 * @param {Options} options
 */
function hasMetricOption(options) {
  for (const key in options) if (METRIC_OPTIONS.some((name) => name === key)) return true;
  return false;
}

/**
 * @param {MetricOptions[keyof MetricOptions]} a
 * @param {MetricOptions[keyof MetricOptions]} b
 */
function sameOption(a, b) {
  if (typeof a !== 'object' || typeof b !== 'object') return a === b;
  return String(a.data) === String(b.data);
}

/**
 * @param {Metric} a
 * @param {Metric} b
 */
export function sameMetric(a, b) {
  return a.name === b.name && METRIC_OPTIONS.every((key) => sameOption(a.options[key], b.options[key]));
}

/**
 * @param {Call} call
 * @param {unknown} name
 * @param {Options} options
 * @param {Metric} [fixed] that of a PointSet, which the call may only repeat
 * @returns {Metric}
 */
export function readMetric(call, name, options, fixed) {
  const row = named(call, 'metric', METRICS, name === undefined ? (fixed?.name ?? 'euclidean') : name);
  if (fixed && fixed.name !== row.name) {
    throw call.typeError(`metric is ${shown(name)}, but the PointSet was made for ${fixed.name}`);
  }
  const plain = (row.plain ??= new Metric(row.kind, row.name, {}));
  if (!(plain.flags & TAKES_OPTIONS) && !hasMetricOption(options)) return fixed ?? plain;
  /** @type {MetricOptions | undefined} */
  let taken;
  for (const { key, flag, read, required, fallback } of OPTIONS) {
    const applies = plain.flags & flag;
    const given = options[key] === undefined && applies && !fixed ? fallback : options[key];
    if (given === undefined) {
      if (applies && required && !fixed) throw call.typeError(`${row.name} needs the option ${key}`);
      continue;
    }
    if (!applies) throw call.typeError(`${key} is not an option of ${row.name}`);
    const value = read(call, key, given);
    if (fixed && !sameOption(value, fixed.options[key])) {
      throw call.typeError(`${key} differs from the one that the PointSet was made with`);
    }
    (taken ??= {})[key] = value;
  }
  return fixed ?? (taken ? new Metric(row.kind, row.name, taken) : plain);
}

/**
 * Refuses a length that was given where the metric measures angles.
 * @param {Call} call
 * @param {Metric} metric
 * @param {number} r
 * @param {string} [name]
 */
export function checkRadius(call, metric, r, name = 'r') {
  if (r <= metric.maxRadius || !Number.isFinite(r)) return;
  throw call.rangeError(
    `${name} is ${r}, but ${metric.name} measures angles in radians, which are at most π; ` +
      "if it is a length, set unit to 'km', 'm' or 'mi'",
  );
}
