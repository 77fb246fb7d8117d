// Every metric as a careful user would write it, with roots and logarithms taken once a row where that works.

/**
 * @typedef {(x: any, i: number, y: any, j: number, width: number, options: any) => number} Pair
 *   measures the row that starts at x[i] against the one at y[j]
 * @typedef {(x: any, i: number, out: Float64Array, j: number, width: number, options: any) => void} Prepare
 * @typedef {object} Metric
 * @property {Pair} pair
 * @property {Prepare} [prepare] turns the row at x[i] into what `pair` reads, at out[j]
 * @property {number} [spread] how many times as wide a prepared row is
 * @property {(width: number) => object} [options]
 * @property {object} [constants] reach `pair` and `prepare` beside the options, since they can close over nothing
 * @property {string} [domain] of the values that it takes, if not signed
 * @property {number} [width] the only width that it takes
 * @property {string} [dtype] the only dtype that it takes
 * @property {boolean} [asymmetric]
 */

/** @type {Pair} */
const euclidean = (x, i, y, j, width) => {
  let sum = 0;
  for (let k = 0; k < width; k++) {
    const difference = x[i + k] - y[j + k];
    sum += difference * difference;
  }
  return Math.sqrt(sum);
};

/** @type {Pair} */
const cosine = (x, i, y, j, width) => {
  let xy = 0;
  let xx = 0;
  let yy = 0;
  for (let k = 0; k < width; k++) {
    xy += x[i + k] * y[j + k];
    xx += x[i + k] * x[i + k];
    yy += y[j + k] * y[j + k];
  }
  return xx && yy ? 1 - xy / Math.sqrt(xx * yy) : +(xx !== yy);
};

/** @type {Prepare} */
const withLogarithms = (x, i, out, j, width, { asGiven }) => {
  let sum = 0;
  for (let k = 0; k < width; k++) sum += x[i + k];
  for (let k = 0; k < width; k++) {
    out[j + k] = asGiven ? x[i + k] : x[i + k] / sum;
    out[j + width + k] = Math.log(out[j + k]);
  }
};

/** @type {Pair} */
const divergence = (x, i, y, j, width, { asGiven }) => {
  let sum = 0;
  for (let k = 0; k < width; k++) sum += x[i + k] * (x[i + width + k] - y[j + width + k]);
  return asGiven ? sum / 2 : sum;
};

/**
 * @param {(both: number, onlyX: number, onlyY: number, width: number) => number} formula
 * @returns {Metric}
 */
function boolean(formula) {
  return {
    domain: 'flags',
    constants: { formula },
    pair(x, i, y, j, width, options) {
      let both = 0;
      let inX = 0;
      let inY = 0;
      for (let k = 0; k < width; k++) {
        const a = +(x[i + k] !== 0);
        const b = +(y[j + k] !== 0);
        both += a & b;
        inX += a;
        inY += b;
      }
      return options.formula(both, inX - both, inY - both, width) || 0;
    },
  };
}

const BITS_SET = Uint8Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll('0', '').length);

/** @type {Record<string, Metric>} */
export const METRICS = {
  euclidean: { pair: euclidean },
  sqeuclidean: {
    pair(x, i, y, j, width) {
      let sum = 0;
      for (let k = 0; k < width; k++) {
        const difference = x[i + k] - y[j + k];
        sum += difference * difference;
      }
      return sum;
    },
  },
  cityblock: {
    pair(x, i, y, j, width) {
      let sum = 0;
      for (let k = 0; k < width; k++) sum += Math.abs(x[i + k] - y[j + k]);
      return sum;
    },
  },
  chebyshev: {
    pair(x, i, y, j, width) {
      let most = 0;
      for (let k = 0; k < width; k++) {
        const difference = Math.abs(x[i + k] - y[j + k]);
        if (difference > most) most = difference;
      }
      return most;
    },
  },
  minkowski: {
    options: () => ({ p: 2.7 }),
    pair(x, i, y, j, width, { p }) {
      let sum = 0;
      for (let k = 0; k < width; k++) sum += Math.abs(x[i + k] - y[j + k]) ** p;
      return sum ** (1 / p);
    },
  },
  canberra: {
    pair(x, i, y, j, width) {
      let sum = 0;
      for (let k = 0; k < width; k++) {
        const size = Math.abs(x[i + k]) + Math.abs(y[j + k]);
        if (size) sum += Math.abs(x[i + k] - y[j + k]) / size;
      }
      return sum;
    },
  },
  braycurtis: {
    domain: 'positive',
    pair(x, i, y, j, width) {
      let apart = 0;
      let together = 0;
      for (let k = 0; k < width; k++) {
        apart += Math.abs(x[i + k] - y[j + k]);
        together += Math.abs(x[i + k] + y[j + k]);
      }
      return apart / together;
    },
  },
  hamming: {
    domain: 'flags',
    pair(x, i, y, j, width) {
      let differing = 0;
      for (let k = 0; k < width; k++) differing += +(x[i + k] !== y[j + k]);
      return differing / width;
    },
  },
  seuclidean: {
    options: (width) => ({ V: Float64Array.from({ length: width }, (_, k) => 1 + k / width) }),
    pair(x, i, y, j, width, { V }) {
      let sum = 0;
      for (let k = 0; k < width; k++) {
        const difference = x[i + k] - y[j + k];
        sum += (difference * difference) / V[k];
      }
      return Math.sqrt(sum);
    },
  },
  mahalanobis: {
    options(width) {
      const entry = (/** @type {number} */ at) => 1 / (1 + Math.abs(Math.floor(at / width) - (at % width)));
      const data = Float64Array.from({ length: width * width }, (_, at) => entry(at));
      return { VI: { data, shape: [width, width] } };
    },
    spread: 2,
    prepare(x, i, out, j, width, { VI: { data } }) {
      for (let k = 0; k < width; k++) {
        let sum = 0;
        for (let l = 0; l < width; l++) sum += data[k * width + l] * x[i + l];
        out[j + k] = x[i + k];
        out[j + width + k] = sum;
      }
    },
    pair(x, i, y, j, width) {
      let sum = 0;
      for (let k = 0; k < width; k++) sum += (x[i + k] - y[j + k]) * (x[i + width + k] - y[j + width + k]);
      return Math.sqrt(Math.max(0, sum));
    },
  },
  cosine: { pair: cosine },
  correlation: {
    prepare(x, i, out, j, width) {
      let sum = 0;
      for (let k = 0; k < width; k++) sum += x[i + k];
      for (let k = 0; k < width; k++) out[j + k] = x[i + k] - sum / width;
    },
    pair: cosine,
  },
  dot: {
    pair(x, i, y, j, width) {
      let sum = 0;
      for (let k = 0; k < width; k++) sum += x[i + k] * y[j + k];
      return sum;
    },
  },
  jaccard: boolean((both, x, y) => (x + y) / (both + x + y)),
  dice: boolean((both, x, y) => (x + y) / (2 * both + x + y)),
  russellrao: boolean((both, _x, _y, width) => (width - both) / width),
  rogerstanimoto: boolean((_, x, y, width) => (2 * (x + y)) / (width + x + y)),
  sokalsneath: boolean((both, x, y) => (2 * (x + y)) / (both + 2 * (x + y))),
  yule: boolean((both, x, y, width) => (2 * x * y) / (both * (width - both - x - y) + x * y)),
  bithamming: {
    domain: 'bytes',
    dtype: 'uint8',
    constants: { bitsSet: BITS_SET },
    pair(x, i, y, j, width, { bitsSet }) {
      let bits = 0;
      for (let k = 0; k < width; k++) bits += bitsSet[x[i + k] ^ y[j + k]];
      return bits;
    },
  },
  haversine: {
    domain: 'angles',
    width: 2,
    pair(x, i, y, j) {
      const north = Math.sin((x[i] - y[j]) / 2);
      const east = Math.sin((x[i + 1] - y[j + 1]) / 2);
      return 2 * Math.asin(Math.sqrt(north * north + Math.cos(x[i]) * Math.cos(y[j]) * east * east));
    },
  },
  kl: { domain: 'positive', asymmetric: true, spread: 2, prepare: withLogarithms, pair: divergence },
  kl_raft: {
    domain: 'positive',
    asymmetric: true,
    constants: { asGiven: true },
    spread: 2,
    prepare: withLogarithms,
    pair: divergence,
  },
  jensenshannon: {
    domain: 'positive',
    spread: 2,
    prepare: withLogarithms,
    pair(x, i, y, j, width) {
      let sum = 0;
      for (let k = 0; k < width; k++) {
        const logMiddle = Math.log((x[i + k] + y[j + k]) / 2);
        sum += x[i + k] * (x[i + width + k] - logMiddle) + y[j + k] * (y[j + width + k] - logMiddle);
      }
      return Math.sqrt(Math.max(0, sum / 2));
    },
  },
  hellinger: {
    domain: 'positive',
    prepare(x, i, out, j, width) {
      let sum = 0;
      for (let k = 0; k < width; k++) sum += x[i + k];
      for (let k = 0; k < width; k++) out[j + k] = Math.sqrt(x[i + k] / (2 * sum));
    },
    pair: euclidean,
  },
};
