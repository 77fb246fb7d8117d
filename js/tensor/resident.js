import { Handle, stateOf } from '../runtime/store.js';
import { copyOut } from '../runtime/transfer.js';
import { sizeOf } from './dtypes.js';
import { reshaped } from './shape.js';
import { Tensor } from './tensor.js';

/**
 * A tensor in wasm memory.
 * @typedef {object} Placed
 * @property {number} at
 * @property {readonly number[]} shape
 * @property {import('./dtypes.js').Dtype} dtype
 * @property {import('../runtime/store.js').Store} store
 */

/** @param {Placed} placed */
export function download({ at, shape, dtype }) {
  const data = new dtype.Array(sizeOf(shape) * dtype.parts);
  copyOut(at, dtype, data, 0, data.length);
  return new Tensor(data, [...shape], dtype.name);
}

export class Resident extends Handle {
  /** @param {Placed} placed */
  constructor(placed) {
    super('Resident', placed);
    this.shape = [...placed.shape];
    this.dtype = placed.dtype.name;
  }

  download() {
    return download(/** @type {Placed} */ (stateOf(this, 'download: the Resident')));
  }

  /** @param {unknown} shape */
  reshape(shape) {
    const placed = /** @type {Placed} */ (stateOf(this, 'reshape: the Resident'));
    return new Resident({ ...placed, shape: reshaped(placed.shape, shape) });
  }
}
