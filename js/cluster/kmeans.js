// The verb kmeans.
import { named, number, wholeNumber } from '../checks/arguments.js';
import { readMetric } from '../distance/metrics.js';
import { countOf, measuredAs, readRows, widthOf } from '../distance/rows.js';
import { computeOptions, readOptions } from '../runtime/options.js';
import { int32 } from '../tensor/dtypes.js';
import { readReal, sameShape } from '../tensor/operand.js';
import { deliverNamed, makeResult, refuseOut } from '../tensor/results.js';
import { Clustering } from './clustering.js';

/** @import { Call, Steps } from '../runtime/call.js' */

const OPTIONS = computeOptions('init', 'seed', 'maxIterations', 'tolerance', 'metric');
const METRICS = new Map([
  ['euclidean', { spherical: false }],
  ['cosine', { spherical: true }],
]);

/**
 * @param {Call} call
 * @param {unknown} seed
 */
export function readSeed(call, seed = 0) {
  return wholeNumber(call, 'seed', seed, 0, Number.MAX_SAFE_INTEGER);
}

/**
 * @param {Call} call
 * @param {unknown} given
 */
function readTolerance(call, given = 1e-4) {
  const tolerance = number(call, 'tolerance', given);
  if (tolerance < 0) throw call.rangeError(`tolerance is ${tolerance}, but must be 0 or more`);
  return tolerance;
}

/**
 * @param {Call} call
 * @param {unknown} given
 * @param {number[]} shape
 */
function readInit(call, given, shape) {
  if (typeof given === 'string')
    throw call.typeError(`init is a string, but must be the first centroids; leave it out for k-means++`);
  const init = readReal(call, 'init', given);
  if (!sameShape(init.shape, shape))
    throw call.rangeError(
      `init has shape [${init.shape}], but must have shape [${shape}]: a row for each cluster`,
    );
  return init;
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} count
 * @param {unknown} given
 * @returns {Steps<unknown>}
 */
export function* kmeans(call, input, count, given) {
  const options = readOptions(call, given, OPTIONS);
  refuseOut(call);
  const { metric = 'euclidean', maxIterations = 100 } = options;
  const { spherical } = named(call, 'metric', METRICS, metric);
  const k = wholeNumber(call, 'k', count, 1, Infinity);
  const rounds = wholeNumber(call, 'maxIterations', maxIterations, 0, Infinity);
  const tolerance = readTolerance(call, options.tolerance);
  const seed = readSeed(call, options.seed);
  const x = readRows(call, readMetric(call, metric, {}), 'x', input, false);
  const [n, width, dtype] = [countOf(x), widthOf(x), measuredAs(x, x)];
  // Given centroids can label any number of rows.
  const onlyLabels = rounds === 0 && options.init !== undefined;
  if (k > n && !onlyLabels)
    throw call.rangeError(`k is ${k}, but x has only ${n} ${n === 1 ? 'row' : 'rows'}`);
  const init = options.init === undefined ? undefined : readInit(call, options.init, [k, width]);

  const points = call.inputs.stage(x, dtype);
  // The rows of a Resident are the user's, and must not be changed.
  const ownPoints = () => (points === x.at ? call.memory.temporary(x.length * dtype.bytes) : points);
  const centroids = makeResult(call, [k, width], dtype);
  const labels = makeResult(call, [n], int32);
  if (init) call.inputs.write(init, dtype, centroids.at);
  const clustering = new Clustering(call, call.memory, {
    dtype: dtype.code,
    n,
    width,
    k,
    points,
    centroids: centroids.at,
    labels: labels.at,
    has_init: init !== undefined,
    unit_points: spherical ? ownPoints() : 0,
    tolerance,
    seed,
  });
  const { badPoint, badCentroid } = yield* clustering.prepare();
  if (badPoint >= 0)
    throw call.rangeError(`x[${badPoint}] holds a NaN or an infinity, but rows must be finite`);
  if (badCentroid >= 0) {
    const rule = spherical ? `finite in ${dtype.name}, and not all zeros` : `finite in ${dtype.name}`;
    throw call.rangeError(`init[${badCentroid}] is no centroid: each row must be ${rule}`);
  }

  if (!init) yield* call.progress.stage(0.3, clustering.seed());
  const iterations = yield* call.progress.stage(0.9, clustering.iterate(rounds));
  yield* clustering.assign(0.8);
  const inertia = yield* clustering.finish();
  const tensors = yield* deliverNamed(call, Object.entries({ centroids, labels }));
  return { ...tensors, inertia, iterations };
}
