// Making a large strided view dense in wasm memory. Slabs of its data are copied in as they lie, and C rearranges them.
import { buffer } from '../engine/engine.js';
import { COPY_SLACK, copyNear } from '../engine/streams.js';
import { available, commit } from '../runtime/heap.js';
import { SD_BOX_AXES, sd_copy_box } from '../wasm/core.js';
import { sizeOf } from './dtypes.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Dtype, TypedArray } from './dtypes.js'
 */

/** @typedef {{ length: number, from_stride: number, to_stride: number }} Axis an sd_axis */

/** A loop in JS is faster on a view that is smaller than this, or that spans this many times its own size. */
const LEAST_BYTES = 8192;
const MOST_SPREAD = 4;
const LEAST_SLAB_BYTES = 1 << 18;
/** Each slab of a transposed matrix writes all over the result, so slabs grow with it. */
const SLABS = 8;

/** @param {Axis} axis */
const reachOf = ({ length, from_stride: stride }) => Math.abs(stride) * (length - 1);

/**
 * Gives where the dense copy lies, or undefined if it is better made in JS.
 * @param {Call} call
 * @param {TypedArray} data
 * @param {Dtype} dtype
 * @param {{ shape: number[], stride: number[], offset: number }} view which lies within the data
 */
export function copyInSlabs(call, data, dtype, { shape, stride, offset }) {
  const bytes = dtype.bytes * dtype.parts;
  const axes = shape.map((length, axis) => ({
    length,
    from_stride: stride[axis] * bytes,
    to_stride: sizeOf(shape, axis + 1) * bytes,
  }));
  const span = () => axes.reduce((sum, axis) => sum + reachOf(axis), bytes);
  const denseBytes = sizeOf(shape) * bytes;
  const slabBytes = Math.min(span(), Math.max(LEAST_SLAB_BYTES, Math.ceil(denseBytes / SLABS)));
  const pays = denseBytes >= LEAST_BYTES && span() <= MOST_SPREAD * denseBytes;
  if (!pays || bytes > 8 || axes.length > SD_BOX_AXES || denseBytes + 2 * slabBytes > available())
    return undefined;

  const store = call.memory.child();
  const at = store.allocate(denseBytes);
  const slab = call.memory.temporary(slabBytes + COPY_SLACK);
  commit(call.verb);
  /** Halves the box until it spans no more than a slab. @type {(from: number, to: number) => void} */
  const copy = (from, to) => {
    if (span() <= slabBytes) {
      const before = axes.reduce((sum, axis) => sum + (axis.from_stride < 0 ? reachOf(axis) : 0), 0);
      const copied = copyNear(
        buffer,
        new Uint8Array(data.buffer, data.byteOffset + from - before, span()),
        slab,
      );
      sd_copy_box({ element_bytes: bytes, rank: axes.length, axes }, copied + before, to);
      return;
    }
    const axis = axes.reduce((widest, other) => (reachOf(other) > reachOf(widest) ? other : widest));
    const { length } = axis;
    const half = Math.floor(length / 2);
    axis.length = half;
    copy(from, to);
    axis.length = length - half;
    copy(from + half * axis.from_stride, to + half * axis.to_stride);
    axis.length = length;
  };
  copy(offset * bytes, at);
  return { at, store };
}
