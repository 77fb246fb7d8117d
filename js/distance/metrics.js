// The metrics: their names, and the options that they take.
import { named, number } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { convert } from '../tensor/convert.js';
import { float64 } from '../tensor/dtypes.js';
import { Operand, readReal, sameShape } from '../tensor/operand.js';
import { download } from '../tensor/resident.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Options } from '../checks/arguments.js'
 */

/**
 * In the order of sd_metric.
 * @type {{ name: string, aliases?: string[], option?: string, asymmetric?: boolean }[]}
 */
const TABLE = [
  { name: 'euclidean', aliases: ['l2'] },
  { name: 'sqeuclidean' },
  { name: 'cityblock', aliases: ['l1', 'manhattan'] },
  { name: 'chebyshev', aliases: ['linf'] },
  { name: 'minkowski', option: 'p' },
  { name: 'canberra' },
  { name: 'braycurtis' },
  { name: 'hamming' },
  { name: 'seuclidean', option: 'V' },
  { name: 'mahalanobis', option: 'VI' },
  { name: 'cosine' },
  { name: 'correlation' },
  { name: 'dot', aliases: ['inner_product'] },
  { name: 'jaccard' },
  { name: 'dice' },
  { name: 'russellrao' },
  { name: 'rogerstanimoto' },
  { name: 'sokalsneath' },
  { name: 'yule' },
  { name: 'bithamming' },
  { name: 'haversine' },
  { name: 'kl', aliases: ['kl_divergence'], asymmetric: true },
  { name: 'jensenshannon' },
  { name: 'hellinger' },
  { name: 'kl_raft', asymmetric: true },
];

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {number} code
 * @property {boolean} symmetric
 * @property {string | undefined} option
 * @property {number} p
 * @property {Operand | undefined} parameter V or VI
 */

/** @type {Map<string, Metric>} */
const METRICS = new Map(
  TABLE.flatMap(({ name, aliases = [], option, asymmetric }, code) => {
    const metric = { name, code, symmetric: !asymmetric, option, p: 2, parameter: undefined };
    return [name, ...aliases].map((key) => /** @type {const} */ ([key, metric]));
  }),
);

const MINKOWSKI_CASES = new Map([
  [1, 'cityblock'],
  [2, 'euclidean'],
  [Infinity, 'chebyshev'],
]);

export const METRIC_OPTIONS = ['p', 'V', 'VI'];

/**
 * A float64 copy of V or VI, which a PointSet can keep.
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 */
function readParameter(call, name, input) {
  const operand = readReal(call, name, input);
  const data = operand.data ?? download({ ...operand, store: call.memory }).data;
  const { shape, dtype } = operand;
  const copy = /** @type {Float64Array} */ (
    convert(call, new Operand(name, data, shape, dtype), float64).slice()
  );
  const bad = name === 'V' ? copy.findIndex((variance) => !(variance > 0)) : -1;
  if (bad >= 0) throw call.rangeError(`V[${bad}] is ${copy[bad]}, but a variance must be positive`);
  return new Operand(name, copy, shape, float64);
}

/**
 * @param {Call} call
 * @param {unknown} name
 * @param {Options} options
 * @param {Metric} [fixed] that of a PointSet, which the call may only repeat
 * @returns {Metric}
 */
export function readMetric(call, name, options, fixed) {
  const metric = named(call, 'metric', METRICS, name === undefined ? (fixed?.name ?? 'euclidean') : name);
  const { option } = metric;
  if (options.p !== undefined || options.V !== undefined || options.VI !== undefined) {
    const odd = METRIC_OPTIONS.find((key) => key !== option && options[key] !== undefined);
    if (odd) throw call.typeError(`${odd} is not an option of ${metric.name}`);
  }
  if (fixed && fixed.name !== metric.name) {
    throw call.typeError(`metric is ${shown(name)}, but the PointSet was made for ${fixed.name}`);
  }
  if (!option || (fixed && options[option] === undefined)) return fixed ?? metric;
  const full = { ...metric };
  if (option === 'p') {
    full.p = number(call, 'p', options.p ?? 2);
    if (full.p <= 0) throw call.rangeError(`p is ${full.p}, but must be positive`);
    full.code = named(call, 'metric', METRICS, MINKOWSKI_CASES.get(full.p) ?? metric.name).code;
  } else {
    if (options[option] === undefined) throw call.typeError(`${metric.name} needs the option ${option}`);
    full.parameter = readParameter(call, option, options[option]);
  }
  if (fixed && (full.p !== fixed.p || String(full.parameter?.data) !== String(fixed.parameter?.data))) {
    throw call.typeError(`${option} differs from the one that the PointSet was made with`);
  }
  return fixed ?? full;
}

/**
 * Checks that a metric can measure rows of some width.
 * @param {Call} call
 * @param {Metric} metric
 * @param {string} subject whose rows they are
 * @param {number} width
 */
export function checkWidth(call, { name, parameter }, subject, width) {
  if (width === 0) throw call.rangeError(`${subject} has rows of width 0, but they must have a value`);
  if (name === 'haversine' && width !== 2) {
    throw call.rangeError(`${subject} has rows of width ${width}, but haversine takes [latitude, longitude]`);
  }
  if (!parameter) return;
  const shape = parameter.name === 'V' ? [width] : [width, width];
  if (!sameShape(parameter.shape, shape)) {
    throw call.rangeError(
      `${parameter.name} has shape [${parameter.shape}], but rows of width ${width} need [${shape}]`,
    );
  }
}
