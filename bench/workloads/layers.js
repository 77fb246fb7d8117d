// The parts of graph layers.
import { graph } from 'segdist/sync';
import { STORAGE } from '../data/dtypes.js';
import { makeIds } from '../data/ids.js';
import { makeMatrix, sliceRows } from '../data/values.js';
import { checkArray } from '../measure/check.js';
import { add, edgeProducts, linear, messages } from '../plain/layers.js';
import { specialise } from '../plain/specialise.js';
import { uploadEach } from './inputs.js';

/** @import { FloatVerb, Spec, Workload } from './index.js' */

/** @type {Workload['check']} */
const check = ([actual], expected) => checkArray(actual, expected, 0.01);
const resultType = (/** @type {Spec} */ { dtype = 'float32' }) => /** @type {any} */ (STORAGE[dtype]);

/**
 * @param {typeof messages} loop
 * @param {Workload['call']} call
 * @returns {FloatVerb}
 */
const alongEdges = (loop, call) => ({
  draw: (random, rows) => ({ size: random.magnitude(1, rows) }),
  async build(spec) {
    const { rows, size = 1, width, seed } = spec;
    const [source, target] = [makeIds({ seed: seed + 1 }, rows, size), makeIds(spec, rows, size)];
    const ownLoop = specialise(loop);
    return {
      tensors: [await makeMatrix(spec, size, width, 'signed')],
      work: rows * width,
      prepare: (inputs, resident) => [graph({ size, source, target }), ...uploadEach(inputs, resident)],
      call,
      plain: ([x]) => ownLoop(x, { source, target, width }, resultType(spec)),
      check,
    };
  },
});

/** @type {Record<string, FloatVerb>} */
export const LAYER_VERBS = {
  linear: {
    draw(random, rows) {
      const k = random.magnitude(1, Math.min(rows, 512));
      return { k, rows: Math.ceil(rows / k) };
    },
    async build(spec) {
      const { rows, k = 1, width } = spec;
      const all = await makeMatrix(spec, rows + k, width, 'signed');
      const bias = all.data.slice(0, k);
      const loop = specialise(linear);
      return {
        tensors: [sliceRows(all, 0, rows), sliceRows(all, rows, rows + k)],
        work: rows * k * width,
        prepare: uploadEach,
        call: (api, [x, weight], options) => api.linear(x, weight, { bias, activation: 'relu', ...options }),
        plain: ([x, weight]) => loop(x, weight, bias, resultType(spec)),
        check,
      };
    },
  },

  add: {
    async build(spec) {
      const { rows, width } = spec;
      const all = await makeMatrix(spec, 2 * rows, width, 'signed');
      const loop = specialise(add);
      return {
        tensors: [sliceRows(all, 0, rows), sliceRows(all, rows, 2 * rows)],
        work: rows * width,
        prepare: uploadEach,
        call: (api, [x, y], options) => api.add(x, y, { activation: 'relu', ...options }),
        plain: ([x, y]) => loop(x, y, resultType(spec)),
        check,
      };
    },
  },

  messages: alongEdges(messages, (api, [g, value], options) =>
    api.messages(g, { value, receiverValue: value, activation: 'relu', ...options }),
  ),

  edgeDistances: alongEdges(edgeProducts, (api, [g, value], options) =>
    api.edgeDistances(g, 'dot', { value, ...options }),
  ),
};
