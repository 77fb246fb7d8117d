// Keys, the largest values of groups, and accumulators.
import { makeIds } from '../data/ids.js';
import { makeMatrix } from '../data/values.js';
import { checkArray } from '../measure/check.js';
import { REDUCERS } from '../plain/reductions.js';
import { specialise } from '../plain/specialise.js';
import { factorize, largestOfEach } from '../plain/tables.js';
import { uploadEach } from './inputs.js';

/** @import { FloatVerb, Workload } from './index.js' */

/** @type {Workload['check']} */
const check = ([actual], expected) => checkArray(actual, expected);

/** @type {Record<string, FloatVerb>} */
export const TABLE_VERBS = {
  factorize: {
    forms: ['sync'],
    width: 1,
    draw: (random, rows) => ({ size: random.magnitude(1, rows) }),
    async build(spec) {
      const { rows, size = 1, dtype } = spec;
      // Whole numbers of a small range, or fractions, which must be hashed.
      const ids = makeIds(spec, rows, size);
      const keys =
        dtype === 'float32' ? Float32Array.from(ids) : Float64Array.from(ids, (id) => id * Math.PI);
      const loop = specialise(factorize);
      return {
        tensors: [],
        indexes: [ids],
        work: rows,
        prepare: () => [],
        call: (api) => api.factorize(keys).index,
        plain: () => loop(keys),
        check,
      };
    },
  },

  topK: {
    width: 1,
    draw(random, rows) {
      const k = random.magnitude(1, Math.min(rows, 100));
      return { k, size: random.magnitude(1, rows / k) };
    },
    async build(spec) {
      const { rows, size = 1, k = 1 } = spec;
      const index = makeIds(spec, rows, size);
      const loop = specialise(largestOfEach);
      return {
        tensors: [await makeMatrix(spec, rows, 1, 'unit')],
        indexes: [index],
        work: rows,
        prepare: uploadEach,
        call: (api, [x], options) => api.topK(x, k, { index, size, ...options }),
        plain: ([x]) => loop(x, index, size, k),
        check,
      };
    },
  },

  accumulate: {
    forms: ['async', 'sync', 'nested'],
    draw: (random, rows) => ({ size: random.magnitude(1, rows) }),
    async build(spec) {
      const { rows, size = 1, width } = spec;
      const keys = makeIds(spec, rows, size);
      const ids = factorize(keys);
      const loop = REDUCERS.var({ ids, size: ids.reduce((a, b) => Math.max(a, b)) + 1, width }, false);
      const number = specialise(factorize);
      return {
        tensors: [await makeMatrix(spec, rows, width, 'unit')],
        indexes: [keys],
        work: rows * width,
        prepare: uploadEach,
        async call(api, [x]) {
          const totals = await api.accumulator('var');
          await api.accumulate(totals, x, { keys });
          const { values } = totals.result();
          totals.dispose();
          return values;
        },
        plain: ([x]) => (number(keys), loop(x)),
        check,
      };
    },
  },
};
