// Rows that an accumulator has taken in but not yet folded. Merging a summary costs as much as folding a
// hundred values, so pieces with few rows for each key are kept, and folded together.
import { factorizeInto } from '../keys/factorize.js';
import { Fold } from '../reduce/fold.js';
import { available } from '../runtime/heap.js';
import { float64, int32 } from '../tensor/dtypes.js';
import { operandAt, writeEndToEnd } from '../tensor/operand.js';
import { download } from '../tensor/resident.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Operand } from '../tensor/operand.js'
 * @typedef {{ values: Operand, ids: Operand, mask: Operand | undefined, width: number }} Rows
 */

/** A backlog with this many rows for each of the accumulator's groups is full. */
const ROWS_PER_GROUP = 16;
/** A piece with fewer groups is merged about as fast as it is copied. */
const MIN_GROUPS = 128;

/**
 * Whether a piece should wait. A weighted one cannot, as only its fold checks the weights.
 * @param {Fold} fold
 * @param {import('./totals.js').Totals} totals
 */
export function shouldWait({ rows, segments, width, weights }, { part, doubles }) {
  if (weights || width === 0 || segments < MIN_GROUPS || 2 * rows >= ROWS_PER_GROUP * segments) return false;
  // Folding a backlog takes memory for every group, and `result()` must never lack that.
  const groupBytes = width * doubles * float64.bytes + ROWS_PER_GROUP * int32.bytes;
  return 4 * (part.size + segments) * groupBytes < available();
}

/**
 * A copy of the rows of a piece that has keys.
 * @param {Call} call
 * @param {Fold} fold
 * @param {Store} store
 * @returns {Rows}
 */
export function copyRows(call, { values, index, mask, width }, store) {
  const copy = (/** @type {Operand[]} */ [operand]) => {
    const form = { shape: operand.shape, dtype: operand.dtype.read, store };
    return operandAt(operand.name, writeEndToEnd(call, [operand], form));
  };
  const ids = copy([/** @type {Operand} */ (index)]);
  const rows = { values: copy(values), ids, mask: mask && copy(mask.operands), width };
  call.inputs.commit();
  return rows;
}

export class Backlog {
  /** @type {Rows[]} */
  #pieces = [];
  #length = 0;

  /** @param {Store} store */
  constructor(store) {
    this.store = store;
  }

  /**
   * Whether there is room for some rows, and one fold can read them with the others.
   * @param {Rows} rows
   * @param {number} groups of the accumulator
   */
  takes({ values, mask }, groups) {
    const [first] = this.#pieces;
    const isAlike = values.dtype === first.values.dtype && !mask === !first.mask;
    return isAlike && this.#length < ROWS_PER_GROUP * groups;
  }

  /**
   * @param {Rows} rows whose ids are the accumulator's
   * @param {Store} store their owner
   */
  add(rows, store) {
    this.#pieces.push(rows);
    this.#length += rows.ids.length;
    this.store.hold(store);
  }

  /**
   * The fold of all the rows. If they are few, it has only the groups that they name, so that its cost follows the rows.
   * @param {Call} call
   * @param {number} groups of the accumulator
   * @returns {{ fold: Fold, groups?: Int32Array }} `groups` has the accumulator's id of each segment, unless it is the same
   */
  fold(call, groups) {
    call.memory.hold(this.store);
    const all = (/** @type {'values' | 'ids' | 'mask'} */ name) =>
      this.#pieces.map((rows) => /** @type {Operand} */ (rows[name]));
    const [{ values, mask, width }] = this.#pieces;
    const fold = new Fold(all('values'), values.dtype, this.#length, width);
    fold.mask = mask && { operands: all('mask'), repeat: width };
    const joined = writeEndToEnd(call, all('ids'), { shape: [fold.rows], dtype: int32, store: call.memory });
    call.inputs.commit();
    const { ids, keys } = fold.rows < groups ? factorizeInto(call, 'ids', download(joined)) : {};
    const named = keys && Int32Array.from(/** @type {number[]} */ (keys));
    fold.index = ids ?? operandAt('ids', joined);
    fold.segments = named?.length ?? groups;
    return { fold, groups: named };
  }
}
