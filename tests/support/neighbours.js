// Search by sorting every distance, and checks of the search verbs against it, bit for bit.
// The distances are those of pairedDistances, which has its own tests against the reference.
import { knn, knnGraph, pairedDistances, radius, radiusGraph } from 'segdist/sync';
import { checkForm } from './distances.js';
import { rowOf } from './metrics.js';
import { filled } from './random.js';

const { fround } = Math;
const { isNaN } = Number;
const { is } = Object;

/** For each row of x, its distances to all of y and the indices of its neighbours, nearest first. */
function rank({ metric, dtype, x, y, options }, search) {
  const { k = Infinity, r, mask, queryBatch, pointBatch, loop } = search;
  const sign = metric === 'dot' ? -1 : 1;
  const limit = r === undefined ? Infinity : sign * (dtype === 'float32' ? fround(r) : r);
  return filled(Array, x.shape[0], (query) => {
    const { data } = pairedDistances(rowOf(x, query), y, metric, options);
    let indices = [];
    for (let j = 0; j < data.length; j++) {
      const meets = (!mask || mask[j]) && (!queryBatch || queryBatch[query] === pointBatch[j]);
      if (meets && sign * data[j] <= limit && !(loop === false && j === query)) indices.push(j);
    }
    if (k < indices.length) {
      // A native sort finds the k-th key, and leaves few for the slow one.
      const kth = filled(Float64Array, indices.length, (at) => sign * data[indices[at]]).sort()[k - 1];
      indices = indices.filter((j) => sign * data[j] <= kth);
    }
    const place = (j) => (loop && j === query ? -1 : j);
    indices.sort((a, b) => sign * (data[a] - data[b]) || place(a) - place(b));
    return { data, indices: indices.slice(0, k) };
  });
}

/** Throws unless two arrays hold the same numbers, telling 0 from −0. */
export function checkSame(name, got, want) {
  if (got.length !== want.length)
    throw new Error(`${name} has length ${got.length}, but must have ${want.length}`);
  for (let i = 0; i < want.length; i++) {
    if (!is(got[i], want[i])) throw new Error(`${name}[${i}] is ${got[i]}, but must be ${want[i]}`);
  }
}

/** Throws unless two results of one verb hold the same tensors. */
export function checkSameResults(got, want) {
  for (const name of Object.keys(want)) checkSame(name, got[name].data, want[name].data);
}

const indicesOf = (ranked) => ranked.flatMap(({ indices }) => indices);
const distancesOf = (ranked, missing) =>
  ranked.flatMap(({ data, indices }) => indices.map((j) => data[j] ?? missing));

/** `points` may be a PointSet that holds the problem's y. */
export function checkKnn(problem, { k, ...filters }, points = problem.y) {
  const { metric, dtype, x, options } = problem;
  const found = knn(x, points, k, { metric, ...options, ...filters });
  const ranked = rank(problem, { k, ...filters });
  for (const { indices } of ranked) while (indices.length < k) indices.push(-1);
  checkForm(found.indices, 'int32', [x.shape[0], k]);
  checkForm(found.distances, dtype, [x.shape[0], k]);
  checkSame('indices', found.indices.data, indicesOf(ranked));
  checkSame('distances', found.distances.data, distancesOf(ranked, metric === 'dot' ? -Infinity : Infinity));
  return found;
}

export function checkRadius(problem, { r, maxNeighbors, ...filters }, points = problem.y) {
  const { metric, x, options } = problem;
  const found = radius(x, points, r, { metric, maxNeighbors, ...options, ...filters });
  const ranked = rank(problem, { r, k: maxNeighbors, ...filters });
  let total = 0;
  checkSame('offsets', found.offsets.data, [0, ...ranked.map(({ indices }) => (total += indices.length))]);
  checkSame('indices', found.indices.data, indicesOf(ranked));
  checkSame('distances', found.distances.data, distancesOf(ranked));
  return found;
}

export function checkKnnGraph(problem, { k, batch, loop = false }, points = problem.y) {
  const { metric, options } = problem;
  return checkGraph(knnGraph(points, k, { metric, batch, loop, ...options }), problem, { k, batch, loop });
}

export function checkRadiusGraph(problem, { r, maxNeighbors, batch, loop = false }, points = problem.y) {
  const { metric, options } = problem;
  const found = radiusGraph(points, r, { metric, maxNeighbors, batch, loop, ...options });
  return checkGraph(found, problem, { r, k: maxNeighbors, batch, loop });
}

function checkGraph(found, problem, { batch, ...search }) {
  const ranked = rank({ ...problem, x: problem.y }, { ...search, queryBatch: batch, pointBatch: batch });
  checkSame('source', found.source.data, indicesOf(ranked));
  checkSame(
    'target',
    found.target.data,
    ranked.flatMap(({ indices }, point) => indices.map(() => point)),
  );
  checkSame('distances', found.distances.data, distancesOf(ranked));
  return found;
}

/** A distance that occurs in the problem, with about `share` of the first query's within it. */
export function radiusHolding({ metric, x, y, options }, share) {
  const { data } = pairedDistances(rowOf(x, 0), y, metric, options);
  const sorted = data.filter((distance) => !isNaN(distance)).sort();
  return sorted[Math.floor((metric === 'dot' ? 1 - share : share) * (sorted.length - 1))] ?? 1;
}

/** Ids of any size and sign, in runs or shuffled. */
export function createBatch(random, count, batches) {
  const IDS = [0, -1, 7, 2 ** 31, -(2 ** 40), 2 ** 53 - 1];
  const shuffled = random.chance(0.5);
  return filled(Float64Array, count, (i) => {
    const batch = shuffled ? random.int(0, batches - 1) : Math.floor((i * batches) / count);
    return IDS[batch] ?? batch * 1000;
  });
}

export const FILTER_KINDS = ['none', 'mask', 'batches', 'mask and batches'];

export function createFilters({ x, y, random }, kind) {
  const filters = {};
  if (kind.includes('mask')) {
    const share = random.pick([0, 0.02, 0.2, 0.5, 0.95, 1]);
    filters.mask = filled(Uint8Array, y.shape[0], () => random.chance(share));
  }
  if (kind.includes('batches')) {
    const batches = random.pick([1, 2, 3, 6, 40]);
    filters.queryBatch = createBatch(random, x.shape[0], batches + random.int(0, 1));
    filters.pointBatch = createBatch(random, y.shape[0], batches + random.int(0, 1));
  }
  return filters;
}
