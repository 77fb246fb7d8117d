// Bringing in the queries and the points of a search, each a matrix or a PointSet.
import { number, wholeNumber } from '../checks/arguments.js';
import { checkRadius } from '../distance/metrics.js';
import { readSides } from '../distance/sides.js';
import { viewOf } from '../runtime/transfer.js';
import { isWorthStreaming } from '../runtime/inputs.js';
import { float64 } from '../tensor/dtypes.js';
import { checkVector, operandAt, readReal } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_find_bad_radius } from '../wasm/search.js';
import { gatherRows, groupByBatch, matchPoints, readFilters } from './filters.js';
import { readIds } from './ids.js';
import { Search } from './search.js';
import { planTree } from './trees.js';

/**
 * @import { Options } from '../checks/arguments.js'
 * @import { Side } from '../distance/sides.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Filters } from './filters.js'
 * @import { SetState } from './sets.js'
 */

/**
 * Reads what knn and radius both take.
 * @param {Call} call
 * @param {[queries: unknown, points: unknown]} inputs
 * @param {number} k
 * @param {Options} options
 */
export function readSearch(call, [queries, points], k, options) {
  // An iterable may run the user's code, so it is read before the points, which that code could change.
  const only = options.only === undefined ? undefined : readIds(call, 'only', options.only);
  const { space, x, y } = readSides(
    call,
    ['queries', queries],
    ['points', points, false],
    options.metric,
    options,
  );
  return { search: new Search(call, space, k), x, y, filters: readFilters(call, x, y, options, only) };
}

/**
 * @param {Call} call
 * @param {Options} options
 * @returns {number} 0 for an exact search
 */
export function readRecall(call, { recall }) {
  if (recall === undefined) return 0;
  if (!(number(call, 'recall', recall) > 0 && recall <= 1)) {
    throw call.rangeError(`recall is ${recall}, but must be above 0 and at most 1`);
  }
  return recall === 1 ? 0 : recall;
}

/**
 * @param {Call} call
 * @param {Options} options
 */
export function readMaxNeighbors(call, { maxNeighbors = Infinity }) {
  return maxNeighbors === Infinity
    ? SD_MAX_INDEX
    : wholeNumber(call, 'maxNeighbors', maxNeighbors, 1, SD_MAX_INDEX);
}

/**
 * Gives a search one radius, or one for each of its queries.
 * @param {Search} search
 * @param {unknown} given
 * @param {number} queries
 */
export function readRadius(search, given, queries) {
  const { call } = search;
  const { metric } = search.space;
  if (typeof given !== 'object' || given === null) {
    checkRadius(call, metric, (search.radius = number(call, 'r', given)));
    return;
  }
  search.radii = call.inputs.stage(
    checkVector(call, readReal(call, 'r', given), queries, 'queries'),
    float64,
  );
  call.inputs.commit();
  const bad = sd_find_bad_radius(search.radii, queries, metric.maxRadius);
  if (bad === queries) return;
  const name = `r[${bad}]`;
  checkRadius(call, metric, number(call, name, viewOf(float64)[search.radii / 8 + bad]), name);
}

/**
 * Rows in wasm memory, as the metric reads them.
 * @param {Search} search
 * @param {Operand} rows
 * @param {number} count
 */
function stageRows({ call, space }, rows, count) {
  const at = call.inputs.stage(rows, space.stored);
  const placed = { at, shape: rows.shape, dtype: space.stored, store: call.memory };
  return { at, source: call.inputs.resident(operandAt(rows.name, placed)), count };
}

/**
 * Makes a matrix the points. It streams if the search takes about one pass over it.
 * @param {Search} search
 * @param {Operand} rows
 * @param {number} indices of its rows, or 0
 * @param {boolean} mayStream
 */
function amongRows(search, rows, indices, mayStream) {
  const { call, space } = search;
  const [count] = rows.shape;
  const streams = mayStream && isWorthStreaming(rows) && space.canStream(search.m);
  if (streams) call.inputs.streaming = true;
  const matrix = streams
    ? { at: 0, source: call.inputs.streamed(rows), count }
    : stageRows(search, rows, count);
  search.points = { count, matrix: matrix.source, indices };
  return matrix;
}

/**
 * Reads all of a search's rows and filters, and checks them. Sets are taken as they are now.
 * @param {Search} search
 * @param {Side} x the queries
 * @param {Side} y the points
 * @param {Filters} filters
 * @returns {Steps<void>}
 */
export function* bringIn(search, x, y, filters) {
  const { call, space } = search;
  const { only } = filters;
  const querySet = /** @type {SetState | undefined} */ (x.set);
  const pointSet = /** @type {SetState | undefined} */ (y.set);
  search.m = x.count;
  search.n = y.count;

  let matrix;
  let selected;
  let growth;
  if (pointSet) {
    const tree = only || filters.mask || filters.pointBatch ? undefined : planTree(search, pointSet);
    const snapshot = pointSet.snapshot(call);
    search.among(pointSet, snapshot);
    growth = tree?.build(search, snapshot.select(call, tree.list));
    selected = only && snapshot.selectIds(call, only);
  } else {
    const rows = /** @type {Operand} */ (y.rows);
    const part = only ? gatherRows(call, rows, only) : { rows, indices: 0 };
    matrix = amongRows(search, part.rows, part.indices, x !== y);
  }
  const querySnapshot = querySet?.snapshot(call);
  const ofSet = querySnapshot?.select(call);
  search.queryIndices = ofSet?.indices ?? 0;
  const sharesRows = x === y && matrix && !only;
  let queries = sharesRows ? matrix : x.rows && stageRows(search, x.rows, x.count);
  const match = matchPoints(search, filters, selected);

  if (querySnapshot && ofSet?.count) {
    const rows = yield* querySnapshot.gather(call, ofSet.slots, ofSet.count);
    queries = stageRows(search, rows, x.count);
  }
  if (queries && !querySet) {
    yield* space.check(call, queries.source, x.count);
  }
  if (matrix && !sharesRows) yield* space.check(call, matrix.source, matrix.count);
  if (!pointSet?.space) {
    yield* space.prepare(call, { sample: matrix?.at ? matrix : undefined, pairs: x.count * y.count });
  }
  if (growth) yield* growth;
  search.queries = queries?.at ?? 0;
  search.filter = match?.query_groups ? yield* groupByBatch(search, match) : match;
}
