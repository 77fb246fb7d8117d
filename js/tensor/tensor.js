import { DTYPES, numberAt, sizeOf } from './dtypes.js';
import { reshaped } from './shape.js';

/** @import { Dtype, TypedArray } from './dtypes.js' */

/** Not far beyond these, the engine runs out of heap, which ends the process. */
const MAX_NUMBERS = 1e8;
const MAX_ARRAYS = 2e7;
/** An array that is grown takes room for at least this many values. */
const LEAST_CAPACITY = 17;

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

  /** @param {unknown} shape */
  reshape(shape) {
    return new Tensor(this.data, reshaped(this.shape, shape), this.dtype);
  }

  toArray() {
    const { data, shape } = this;
    const dtype = /** @type {Dtype} */ (DTYPES.get(this.dtype));
    const lengths = dtype.parts === 2 ? [...shape, 2] : shape;
    const arrays = lengths.reduce((sum, _, axis) => sum + sizeOf(lengths, 0, axis), 0);
    if (sizeOf(lengths) > MAX_NUMBERS || arrays > MAX_ARRAYS) {
      throw new RangeError(
        `toArray: the shape is [${shape}], but the limit is ${MAX_NUMBERS} numbers in ${MAX_ARRAYS} arrays; read data instead`,
      );
    }
    let next = 0;
    /** @type {(axis: number) => unknown} */
    const nest = (axis) => {
      if (axis === lengths.length) return numberAt(data, dtype, next++);
      const list = lengths[axis] < LEAST_CAPACITY ? new Array(lengths[axis]) : [];
      for (let i = 0; i < lengths[axis]; i++) list[i] = nest(axis + 1);
      return list;
    };
    return nest(0);
  }
}
