// What reading an input needs, in a verb or outside one.
import { Errors } from '../checks/errors.js';

/** @import { Dtype } from './dtypes.js' */

/** Errors that name a verb, and room for what is flattened. A Call serves as one. */
export class Reader extends Errors {
  /**
   * @param {Dtype} dtype
   * @param {number} length
   */
  array(dtype, length) {
    return new dtype.Array(length);
  }
}
