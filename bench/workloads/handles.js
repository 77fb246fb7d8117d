// The verbs that make a handle. Each is checked by a call that uses the handle.
import { cdist, pool, scatter } from 'segdist/sync';
import { makeIds } from '../data/ids.js';
import { makeMatrix } from '../data/values.js';
import { checkArray } from '../measure/check.js';
import { toCsr } from '../plain/csr.js';
import { allPairs, problemMaker } from '../plain/distances.js';
import { METRICS } from '../plain/metrics.js';
import { specialise } from '../plain/specialise.js';

/** @import { Spec, Workload } from './index.js' */

/** @type {(actual: any[], csr: { offsets: Int32Array }) => void} */
function checkCounts([counts], { offsets }) {
  checkArray(
    counts,
    offsets.subarray(1).map((end, segment) => end - offsets[segment]),
  );
}

/** @type {(ids: Int32Array, size: number) => Int32Array} */
const checkedCopy = (ids, size) => {
  for (let i = 0; i < ids.length; i++) if (ids[i] >>> 0 >= size) throw new RangeError(`bad id at ${i}`);
  return ids.slice();
};

/** @type {Record<string, (spec: Spec & { size: number }) => Promise<Workload>>} */
export const HANDLE_VERBS = {
  async upload(spec) {
    const x = await makeMatrix(spec, spec.rows, spec.width, 'unit');
    return {
      tensors: [x],
      work: x.data.length,
      prepare: (inputs) => inputs,
      call: (api, [input]) => api.upload(input),
      use: (resident) => [resident.download().data],
      plain: ([values]) => values.slice(),
      check: ([actual], expected) => checkArray(actual, expected),
    };
  },

  async groups(spec) {
    const { rows, size } = spec;
    const ids = makeIds(spec, rows, size);
    return {
      tensors: [],
      indexes: [ids],
      work: rows,
      prepare: () => [],
      call: (api) => api.groups(ids, { size }),
      use: (handle) => [scatter(ids, handle, 'count').data],
      plain: () => toCsr({ ids, size }),
      check: checkCounts,
    };
  },

  async graph(spec) {
    const { rows, size, seed } = spec;
    const [source, target] = [makeIds({ seed: seed + 1 }, rows, size), makeIds(spec, rows, size)];
    const copy = specialise(checkedCopy);
    return {
      tensors: [],
      indexes: [source, target],
      work: 2 * rows,
      prepare: () => [],
      call: (api) => api.graph({ size, source, target }),
      use: (g) => [pool(g, 'target', 'count', { value: source }).data],
      plain: () => [copy(source, size), copy(target, size)],
      check: (actual, [, ids]) => checkCounts(actual, toCsr({ ids, size })),
    };
  },

  async pointSet(spec) {
    const { op: metric = 'euclidean', rows, width } = spec;
    const definition = METRICS[metric];
    const points = await makeMatrix(spec, rows, width, definition.domain ?? 'signed');
    const own = definition.options?.(width) ?? {};
    const makeProblem = problemMaker(definition, width, own);
    return {
      tensors: [points],
      work: points.data.length,
      prepare: (inputs) => inputs,
      call: (api, [input]) => api.pointSet(input, { metric, ...own }),
      use: (set) => [cdist({ ...points, data: points.data.subarray(0, width), shape: [width] }, set).data],
      plain: ([values]) => makeProblem(values.subarray(0, width), values.slice()),
      check: ([actual], problem) => checkArray(actual, allPairs(problem, Float64Array), 0.01),
    };
  },
};
