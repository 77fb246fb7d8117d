// The parts of a graph layer, as a user would write them. Each ends in a ReLU where it takes an activation.

/** @typedef {Float32ArrayConstructor | Float64ArrayConstructor} FloatArray */
/** @typedef {{ source: Int32Array, target: Int32Array, width: number }} Edges */

/** @type {(x: any, weight: any, bias: any, Result: FloatArray) => ArrayLike<number>} */
export const linear = (x, weight, bias, Result) => {
  const width = weight.length / bias.length;
  const out = new Result((x.length / width) * bias.length);
  for (let row = 0, at = 0; row < x.length; row += width) {
    for (let unit = 0; unit < bias.length; unit++) {
      let total = bias[unit];
      for (let k = 0; k < width; k++) total += x[row + k] * weight[unit * width + k];
      out[at++] = Math.max(total, 0);
    }
  }
  return out;
};

/** @type {(x: any, y: any, Result: FloatArray) => ArrayLike<number>} */
export const add = (x, y, Result) => {
  const out = new Result(x.length);
  for (let i = 0; i < x.length; i++) out[i] = Math.max(x[i] + y[i], 0);
  return out;
};

/** @type {(x: any, edges: Edges, Result: FloatArray) => ArrayLike<number>} */
export const messages = (x, { source, target, width }, Result) => {
  const out = new Result(source.length * width);
  for (let edge = 0, at = 0; edge < source.length; edge++) {
    const from = source[edge] * width;
    const to = target[edge] * width;
    for (let k = 0; k < width; k++) out[at++] = Math.max(x[from + k] + x[to + k], 0);
  }
  return out;
};

/** @type {(x: any, edges: Edges, Result: FloatArray) => ArrayLike<number>} */
export const edgeProducts = (x, { source, target, width }, Result) => {
  const out = new Result(source.length);
  for (let edge = 0; edge < source.length; edge++) {
    const from = source[edge] * width;
    const to = target[edge] * width;
    let total = 0;
    for (let k = 0; k < width; k++) total += x[from + k] * x[to + k];
    out[edge] = total;
  }
  return out;
};
