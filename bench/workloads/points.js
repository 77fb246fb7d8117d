// Sampling, clustering and storing points.
import { knn, pointSet } from 'segdist/sync';
import { makeMatrix, sliceRows } from '../data/values.js';
import { checkArray, checkNumber } from '../measure/check.js';
import { farthestPoints, kmeans } from '../plain/points.js';
import { specialise } from '../plain/specialise.js';
import { uploadEach } from './inputs.js';

/** @import { FloatVerb, Spec, Workload } from './index.js' */

const ROUNDS = 3;

/** The work is rows × k. @type {FloatVerb['draw']} */
function withK(random, pairs) {
  const k = random.magnitude(1, Math.sqrt(pairs));
  return { k, rows: Math.ceil(pairs / k) };
}

/**
 * A verb that gives a PointSet, which must hold the first row.
 * @param {Spec} spec
 * @param {(points: any) => Pick<Workload, 'prepare' | 'call' | 'plain'>} parts
 * @returns {Promise<Workload>}
 */
async function storing(spec, parts) {
  const points = await makeMatrix(spec, spec.rows, spec.width, 'signed');
  return {
    tensors: [points],
    work: points.data.length,
    use: (set) => [knn(sliceRows(points, 0, 1), set, 1, { recall: 0.99 }).distances.data],
    check: ([distances]) => checkArray(distances, [0]),
    ...parts(points),
  };
}

/** @type {Record<string, FloatVerb>} */
export const POINT_VERBS = {
  farthestPoints: {
    draw: withK,
    async build(spec) {
      const { rows, width, k = 1 } = spec;
      const points = await makeMatrix(spec, rows, width, 'signed');
      const loop = specialise(farthestPoints);
      return {
        tensors: [points],
        work: rows * width * k,
        prepare: uploadEach,
        call: (api, [x], options) => api.farthestPoints(x, k, options),
        plain: ([x]) => loop(x, width, k),
        // Near ties may fall either way, so each pick need only be as far as the best at its turn.
        check([picks]) {
          const { best, taken } = farthestPoints(points.data, width, k, picks);
          checkArray(taken, best);
        },
      };
    },
  },

  kmeans: {
    draw: withK,
    async build(spec) {
      const { rows, width, k = 1 } = spec;
      const points = await makeMatrix(spec, rows, width, 'signed');
      const init = { ...sliceRows(points, 0, k), data: points.data.slice(0, k * width) };
      const loop = specialise(kmeans);
      let inertia = NaN;
      const keepInertia = (/** @type {any} */ { centroids, labels, ...rest }) => {
        ({ inertia } = rest);
        return { centroids, labels };
      };
      return {
        tensors: [points],
        work: rows * width * k * ROUNDS,
        prepare: uploadEach,
        call(api, [x], options) {
          const result = api.kmeans(x, k, { init, maxIterations: ROUNDS, tolerance: 0, ...options });
          return result.then?.(keepInertia) ?? keepInertia(result);
        },
        plain: ([x]) => loop(x, width, init.data, ROUNDS),
        // The plain loop leaves an emptied cluster where it is, so it may do worse.
        check: (_, expected) =>
          checkNumber('the inertia', Math.max(inertia, expected), expected, 10 * expected),
      };
    },
  },

  /** The plain loop only assigns the points once, to √n of them. */
  partition: {
    forms: ['async', 'sync'],
    draw: (_, pairs) => ({ rows: Math.ceil(pairs ** (2 / 3)) }),
    build: (spec) =>
      storing(spec, (points) => {
        const loop = specialise(kmeans);
        const centres = sliceRows(points, 0, Math.ceil(Math.sqrt(spec.rows))).data;
        return {
          prepare: (inputs) => inputs,
          async call(api, [x]) {
            const set = await api.pointSet(x);
            await api.partition(set);
            return set;
          },
          plain: ([x]) => loop(x, spec.width, centres, 0),
        };
      }),
  },

  /** The plain loop only copies the rows. */
  loadPointSet: {
    forms: ['async', 'sync'],
    build: (spec) =>
      storing(spec, (points) => ({
        prepare() {
          const set = pointSet(points);
          const chunks = [...set.save()];
          set.dispose();
          return [chunks];
        },
        call: (api, [chunks]) => api.loadPointSet(chunks),
        plain: ([x]) => x.slice(),
      })),
  },
};
