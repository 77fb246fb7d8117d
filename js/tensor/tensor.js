import { DTYPES } from './dtypes.js';
import { numberAt } from './nested.js';

/** @import { Dtype, TypedArray } from './dtypes.js' */

/** A result: a typed array that the caller owns, with its shape. */
export class Tensor {
  /**
   * @param {TypedArray} data
   * @param {readonly number[]} shape
   * @param {string} dtype
   */
  constructor(data, shape, dtype) {
    this.data = data;
    this.shape = shape;
    this.dtype = dtype;
  }

  toArray() {
    const { data, shape } = this;
    const dtype = /** @type {Dtype} */ (DTYPES.get(this.dtype));
    const lengths = dtype.parts === 2 ? [...shape, 2] : shape;
    let next = 0;
    /** @type {(axis: number) => unknown} */
    const nest = (axis) => {
      if (axis === lengths.length) return numberAt(data, dtype, next++);
      const list = [];
      for (let i = 0; i < lengths[axis]; i++) list.push(nest(axis + 1));
      return list;
    };
    return nest(0);
  }
}
