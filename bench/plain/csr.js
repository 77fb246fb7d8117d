// Counting sort.

/**
 * Where each segment starts, once the rows are sorted by id.
 * @param {Int32Array} ids
 * @param {number} size
 */
export function offsetsOf(ids, size) {
  const offsets = new Int32Array(size + 1);
  for (let i = 0; i < ids.length; i++) offsets[ids[i] + 1]++;
  for (let s = 0; s < size; s++) offsets[s + 1] += offsets[s];
  return offsets;
}

/**
 * The rows of each segment: `source[i]` where that is given, else `i`.
 * @param {{ ids: Int32Array, size: number, source?: Int32Array }} grouping
 */
export function toCsr({ ids, size, source }) {
  const offsets = offsetsOf(ids, size);
  const next = offsets.slice();
  const rows = new Int32Array(ids.length);
  for (let i = 0; i < ids.length; i++) rows[next[ids[i]]++] = source ? source[i] : i;
  return { offsets, rows };
}
