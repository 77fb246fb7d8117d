// Reductions as a careful user would write them, with float64 sums. Each loop is specialised to one step,
// which the engine then inlines.
import { toCsr } from './csr.js';
import { specialise } from './specialise.js';

/**
 * Which rows go to which of `size` segments: by `ids` (reading row `source[i]`, if given), by `offsets`,
 * or in runs of one `length`.
 * @typedef {{ size: number, width: number, ids?: Int32Array, source?: Int32Array, offsets?: Int32Array, length?: number }} Layout
 * @typedef {(total: number, value: number, slot: number, row: number, state: any) => number} Step
 * @typedef {(x: any, state?: any) => any} Loop
 */

export const QUANTILE = 0.9;

/** @type {(x: any, layout: any, totals: any, step: Step, state: any) => void} */
const foldByIds = (x, { ids, source, width }, totals, step, state) => {
  for (let i = 0; i < ids.length; i++) {
    const row = source ? source[i] : i;
    if (width === 1) {
      const slot = ids[i];
      totals[slot] = step(totals[slot], x[row], slot, i, state);
      continue;
    }
    for (let slot = ids[i] * width, at = row * width, end = at + width; at < end; slot++, at++) {
      totals[slot] = step(totals[slot], x[at], slot, i, state);
    }
  }
};

/** @type {typeof foldByIds} */
const foldByRanges = (x, { offsets, length, size, width }, totals, step, state) => {
  for (let s = 0; s < size; s++) {
    const first = offsets ? offsets[s] : s * length;
    const last = offsets ? offsets[s + 1] : first + length;
    if (width === 1) {
      let total = totals[s];
      for (let i = first; i < last; i++) total = step(total, x[i], s, i, state);
      totals[s] = total;
      continue;
    }
    for (let i = first; i < last; i++) {
      for (let slot = s * width, at = i * width, end = at + width; at < end; slot++, at++) {
        totals[slot] = step(totals[slot], x[at], slot, i, state);
      }
    }
  }
};

/**
 * @param {Layout} layout
 * @param {number} start
 * @param {Step} step
 * @returns {(x: any, state?: any) => Float64Array}
 */
function folder(layout, start, step) {
  const fold = specialise(layout.ids ? foldByIds : foldByRanges);
  const ownStep = specialise(step);
  return (x, state) => {
    const totals = new Float64Array(layout.size * layout.width);
    if (start) totals.fill(start);
    fold(x, layout, totals, ownStep, state);
    return totals;
  };
}

/** @param {Layout} layout */
function countRows({ ids, offsets, length = 0, size }) {
  const counts = new Int32Array(size);
  if (ids) for (let i = 0; i < ids.length; i++) counts[ids[i]]++;
  else if (offsets) for (let s = 0; s < size; s++) counts[s] = offsets[s + 1] - offsets[s];
  else counts.fill(length);
  return counts;
}

/**
 * @param {Float64Array} totals
 * @param {Int32Array} counts
 */
function divide(totals, counts) {
  const width = totals.length / counts.length;
  for (let s = 0, at = 0; s < counts.length; s++) {
    const count = counts[s] || 1;
    for (let k = 0; k < width; k++) totals[at++] /= count;
  }
  return totals;
}

const sum = (/** @type {Layout} */ layout) => folder(layout, 0, (total, value) => total + value);
const greatest = (/** @type {Layout} */ layout) =>
  folder(layout, -Infinity, (best, value) => (value > best ? value : best));
const least = (/** @type {Layout} */ layout) =>
  folder(layout, Infinity, (best, value) => (value < best ? value : best));

/**
 * @param {Loop} extreme
 * @returns {Loop}
 */
function zeroIfEmpty(extreme) {
  return (x) => {
    const out = extreme(x);
    for (let i = 0; i < out.length; i++) if (Math.abs(out[i]) === Infinity) out[i] = 0;
    return out;
  };
}

/**
 * @param {Layout} layout
 * @param {boolean} complex the width then counts real and imaginary parts
 * @returns {Loop}
 */
function variance(layout, complex) {
  const sums = sum(layout);
  const squares = folder(layout, 0, (total, value, slot, _, means) => {
    const deviation = value - means[slot];
    return total + deviation * deviation;
  });
  return (x) => {
    const counts = countRows(layout);
    const parts = divide(squares(x, divide(sums(x), counts)), counts);
    if (!complex) return parts;
    const out = new Float64Array(parts.length / 2);
    for (let i = 0; i < out.length; i++) out[i] = parts[2 * i] + parts[2 * i + 1];
    return out;
  };
}

/**
 * @param {Layout} layout
 * @param {number} start
 * @param {Step} step notes the row of each new extreme
 * @returns {Loop}
 */
function position(layout, start, step) {
  const fold = folder(layout, start, step);
  return (x) => {
    const rows = new Int32Array(layout.size * layout.width).fill(-1);
    fold(x, rows);
    if (layout.length && layout.size > 1) for (let i = 0; i < rows.length; i++) rows[i] %= layout.length;
    return rows;
  };
}

/**
 * @param {Layout} layout
 * @returns {Loop}
 */
function logSumExp(layout) {
  const maxima = greatest(layout);
  const sums = folder(layout, 0, (total, value, slot, _, peaks) => total + Math.exp(value - peaks[slot]));
  return (x) => {
    const peaks = maxima(x);
    const out = sums(x, peaks);
    for (let i = 0; i < out.length; i++) out[i] = peaks[i] + Math.log(out[i]);
    return out;
  };
}

/** @type {(x: any, layout: any, q: number) => Float64Array} */
const sortEachColumn = (x, { offsets, rows, length, size, width }, q) => {
  const out = new Float64Array(size * width);
  const scratch = new x.constructor(rows ? rows.length : x.length / width);
  for (let s = 0; s < size; s++) {
    const first = offsets ? offsets[s] : s * length;
    const column = scratch.subarray(0, offsets ? offsets[s + 1] - first : length);
    const rank = q * (column.length - 1);
    const below = Math.floor(rank);
    for (let k = 0; column.length && k < width; k++) {
      for (let i = 0; i < column.length; i++) column[i] = x[(rows ? rows[first + i] : first + i) * width + k];
      column.sort();
      out[s * width + k] = column[below] + (rank - below) * (column[Math.ceil(rank)] - column[below]);
    }
  }
  return out;
};

/**
 * @param {any} layout
 * @param {number} q
 * @returns {Loop}
 */
function quantile(layout, q) {
  const sort = specialise(sortEachColumn);
  return (x) => sort(x, layout.ids ? { ...layout, ...toCsr(layout) } : layout, q);
}

/** @type {Record<string, (layout: Layout, complex: boolean) => Loop>} */
export const REDUCERS = {
  sum,
  count: (layout, complex) => () => {
    const counts = countRows(layout);
    const width = complex ? layout.width / 2 : layout.width;
    if (width === 1) return counts;
    const out = new Int32Array(layout.size * width);
    for (let s = 0, at = 0; s < counts.length; s++) for (let k = 0; k < width; k++) out[at++] = counts[s];
    return out;
  },
  prod: (layout) => folder(layout, 1, (total, value) => total * value),
  mean(layout) {
    const sums = sum(layout);
    return (x) => divide(sums(x), countRows(layout));
  },
  var: variance,
  std(layout, complex) {
    const variances = variance(layout, complex);
    return (x) => {
      const out = variances(x);
      for (let i = 0; i < out.length; i++) out[i] = Math.sqrt(out[i]);
      return out;
    };
  },
  max: (layout) => zeroIfEmpty(greatest(layout)),
  min: (layout) => zeroIfEmpty(least(layout)),
  max_no_inf: (layout) => zeroIfEmpty(greatest(layout)),
  min_no_inf: (layout) => zeroIfEmpty(least(layout)),
  argmax: (layout) =>
    position(layout, -Infinity, (best, value, slot, row, rows) => {
      if (value <= best) return best;
      rows[slot] = row;
      return value;
    }),
  argmin: (layout) =>
    position(layout, Infinity, (best, value, slot, row, rows) => {
      if (value >= best) return best;
      rows[slot] = row;
      return value;
    }),
  first: (layout) =>
    zeroIfEmpty(folder(layout, Infinity, (held, value) => (held === Infinity ? value : held))),
  last: (layout) => folder(layout, 0, (_, value) => value),
  logsumexp: logSumExp,
  median: (layout) => quantile(layout, 0.5),
  quantile: (layout) => quantile(layout, QUANTILE),
};

/** Sums under each option. The second argument of a loop is the weights. */
export const SUMS_WITH = {
  weights: (/** @type {Layout} */ layout) =>
    folder(layout, 0, (total, value, _, row, weights) => total + weights[row] * value),
  skipNaN: (/** @type {Layout} */ layout) =>
    folder(layout, 0, (total, value) => (value === value ? total + value : total)),
};

/**
 * @param {Layout} layout by ids
 * @param {any} Result the typed array to return
 * @returns {Loop}
 */
export function softmax(layout, Result) {
  const maxima = greatest(layout);
  /** @type {(x: any, layout: any, peaks: Float64Array, out: any) => any} */
  const normalise = specialise((x, { ids, width }, peaks, out) => {
    const sums = new Float64Array(peaks.length);
    for (let i = 0, at = 0; i < ids.length; i++) {
      for (let slot = ids[i] * width, end = slot + width; slot < end; slot++, at++) {
        sums[slot] += out[at] = Math.exp(x[at] - peaks[slot]);
      }
    }
    for (let i = 0, at = 0; i < ids.length; i++) {
      for (let slot = ids[i] * width, end = slot + width; slot < end; slot++) out[at++] /= sums[slot];
    }
    return out;
  });
  return (x) => normalise(x, layout, maxima(x), new Result(x.length));
}

/**
 * @param {any} x
 * @param {Int32Array} ids
 * @param {number} width
 */
export function gatherRows(x, ids, width) {
  const out = new x.constructor(ids.length * width);
  for (let i = 0; i < ids.length; i++) {
    const from = ids[i] * width;
    if (width >= 64) out.set(x.subarray(from, from + width), i * width);
    else for (let k = 0; k < width; k++) out[i * width + k] = x[from + k];
  }
  return out;
}
