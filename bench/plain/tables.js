// Numbering keys and picking the largest values of each group, as a user would write them.

/** @type {(keys: ArrayLike<number>) => Int32Array} */
export const factorize = (keys) => {
  const ids = new Map();
  const index = new Int32Array(keys.length);
  for (let i = 0; i < keys.length; i++) {
    let id = ids.get(keys[i]);
    if (id === undefined) ids.set(keys[i], (id = ids.size));
    index[i] = id;
  }
  return index;
};

/**
 * By insertion; NaN fills the rest.
 * @type {(x: any, ids: Int32Array, size: number, k: number) => Float64Array}
 */
export const largestOfEach = (x, ids, size, k) => {
  const out = new Float64Array(size * k).fill(NaN);
  for (let i = 0; i < ids.length; i++) {
    const first = ids[i] * k;
    let at = first + k - 1;
    if (x[i] <= out[at]) continue;
    for (; at > first && !(x[i] <= out[at - 1]); at--) out[at] = out[at - 1];
    out[at] = x[i];
  }
  return out;
};
