// Every way to reduce each column of a [rows, width] matrix. Each takes another path through the kernels.
import { graph, groups, pool, propagate, reduce, scatter, segment, upload } from 'segdist/sync';
import { mismatch } from './compare.js';
import { withHandles } from './entries.js';
import { filled } from './random.js';
import * as reference from './reference.js';
import { partsOf } from './tensors.js';

const { floor } = Math;

/** The same numbers with the two axes swapped. */
function transpose({ data, shape: [rows, width], dtype }) {
  const parts = partsOf(dtype);
  const from = (i) => (i % rows) * width + floor(i / rows);
  const swapped = filled(
    data.constructor,
    data.length,
    (i) => data[from(floor(i / parts)) * parts + (i % parts)],
  );
  return { data: swapped, shape: [width, rows], dtype };
}

const zeros = (x) => new Int32Array(x.shape[0]);

const ROUTES = {
  'down the rows': (x, op, options) => reduce(x, op, { ...options, axis: 0 }),
  'resident, down the rows': (x, op, options, hold) => reduce(hold(upload(x)), op, { ...options, axis: 0 }),
  'by offsets': (x, op, options) => segment(x, [0, x.shape[0]], op, options),
  'by sorted ids': (x, op, options) => scatter(x, zeros(x), op, options),
  'by ids that look unsorted': (x, op, options) => {
    // An ignored row after each real one hides the run, so that rows are scattered one by one.
    const [rows, width] = x.shape;
    const pitch = width * partsOf(x.dtype);
    const padded = (data, pitch) =>
      filled(data.constructor, 2 * data.length, (i) => data[floor(i / pitch / 2) * pitch + (i % pitch)]);
    const ids = filled(Int32Array, 2 * rows, (i) => -(i % 2));
    const weights = options.weights && padded(options.weights.data, 1);
    const spaced = { ...x, data: padded(x.data, pitch), shape: [2 * rows, width] };
    const results = scatter(spaced, ids, op, { ...options, weights, ignoreIndex: -1 });
    for (const name of ['argmax', 'argmin'])
      results[name]?.data.forEach((at, i, data) => (data[i] = at >> 1));
    return results;
  },
  'by groups': (x, op, options, hold) => scatter(hold(upload(x)), hold(groups(zeros(x))), op, options),
  pooled: (x, op, options, hold) =>
    pool(hold(graph({ nodeSets: { n: { size: x.shape[0] } } })), 'context', op, {
      ...options,
      nodeSet: 'n',
      value: x,
    }),
};

/** Those whose weights mean something else, or lie along another axis. */
const UNWEIGHTED_ROUTES = {
  'along the rows of the transpose': (x, op, options) => reduce(transpose(x), op, { ...options, axis: 1 }),
  propagated: (x, op, options, hold) => {
    const edges = { from: 'n', to: 'hub', source: zeros(x).map((_, i) => i), target: zeros(x) };
    const g = hold(graph({ nodeSets: { n: { size: x.shape[0] }, hub: { size: 1 } }, edgeSets: { edges } }));
    return propagate(g, op, { ...options, value: x });
  },
};

/** How each route's results differ from the reference, for a matrix with at least one row. */
export function faultsOfRoutes(x, ops, options = {}) {
  const expected = reference.reduce(x, ops, { ...options, axis: 0 });
  const routes = options.weights ? ROUTES : { ...ROUTES, ...UNWEIGHTED_ROUTES };
  return withHandles((hold) =>
    Object.entries(routes).flatMap(([name, route]) => {
      const results = Object.entries(route(x, ops, options, hold));
      const columns = results.map(([op, { data, dtype }]) => [op, { data, dtype, shape: [x.shape[1]] }]);
      const fault = mismatch(Object.fromEntries(columns), expected);
      return fault ? [`[${x.shape}] ${name}: ${fault}`] : [];
    }),
  );
}
