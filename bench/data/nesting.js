// Matrices as JavaScript programs often hold them: one array a row, or a transposed view.

/** @import { Matrix } from './values.js' */

/** @param {Matrix} matrix */
export function toRows({ data, shape }) {
  const width = data.length / shape[0];
  return Array.from({ length: shape[0] }, (_, row) => data.slice(row * width, (row + 1) * width));
}

/** @param {Matrix} matrix */
export function toNested(matrix) {
  return toRows(matrix).map((row) => Array.from(row));
}

/**
 * @param {ArrayLike<number>[]} rows
 * @param {Matrix} like gives the type of the result
 */
export function flatten(rows, like) {
  const width = rows[0].length;
  const out = new like.data.constructor(like.data.length);
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (width >= 32 && ArrayBuffer.isView(row)) out.set(row, i * width);
    else for (let k = 0; k < width; k++) out[i * width + k] = row[k];
  }
  return out;
}

/**
 * The same matrix stored by columns, as a strided view.
 * @param {Matrix} matrix of real values, with two axes
 */
export function toStrided({ data, shape, dtype }) {
  const [rows, width] = shape;
  const byColumns = data.map(
    (/** @type {any} */ _, /** @type {number} */ i) => data[(i % rows) * width + Math.floor(i / rows)],
  );
  return { data: byColumns, shape, dtype, stride: [1, rows], offset: 0 };
}

/** @param {ReturnType<typeof toStrided>} view */
export function densify({ data, shape: [rows, width] }) {
  const out = new data.constructor(data.length);
  for (let i = 0, at = 0; i < rows; i++) for (let k = 0; k < width; k++) out[at++] = data[k * rows + i];
  return out;
}
