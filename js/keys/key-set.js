// Keys that are JS values. Each becomes 8 bytes and a kind, so that C compares and numbers them all alike.
import { shown } from '../checks/errors.js';
import { commit } from '../runtime/heap.js';
import { Store } from '../runtime/store.js';
import { copyOut, viewOf } from '../runtime/transfer.js';
import { BLOCK_VALUES } from '../tensor/arrow-decoder.js';
import { float64, int32, int64, uint8 } from '../tensor/dtypes.js';
import { isDate } from '../tensor/values.js';
import { SD_KEY_DATE, SD_KEY_FLOAT64, SD_KEY_INT64, SD_KEY_SERIAL, SD_KEY_UINT64 } from '../wasm/keys.js';
import { blockOf, KeyTable } from './key-table.js';

export { MAX_KEYS } from './key-table.js';

/** @import { Call } from '../runtime/call.js' */

/** A Map holds no more. */
const MAX_SERIALS = 2 ** 24;
/** V8 hashes longer strings by their length alone, and numerals up to this long by their value. */
const LONGEST_HASHED = 16383;
const LONGEST_NUMERAL = 10;

/**
 * A number that only this string of digits has, or 0 for any other string.
 * @param {string} text
 */
function numeralOf(text) {
  // The leading 1 keeps '07' apart from '7'.
  let value = 1;
  for (let i = 0; i < text.length; i++) {
    const digit = text.charCodeAt(i) - 48;
    if (digit < 0 || digit > 9 || i === LONGEST_NUMERAL) return 0;
    value = 10 * value + digit;
  }
  return value;
}

/**
 * Copies keys while they are numbers, and says whether all were. The loop stands alone so that the engine keeps
 * them unboxed.
 * @param {ArrayLike<unknown>} list
 * @param {number} first
 * @param {number} count
 * @param {number} at
 */
function copyNumbers(list, first, count, at) {
  const numbers = viewOf(float64).subarray(at / 8);
  for (let i = 0; i < count; i++) {
    const key = list[first + i];
    if (typeof key !== 'number') return false;
    numbers[i] = key;
  }
  return true;
}

/**
 * Distinct keys, which lists can be added to. A number and a bigint are equal by value, and Dates by time.
 * `null`, `undefined`, NaN and an invalid Date are all the key `null`.
 */
export class KeySet {
  #table;
  /** Numbers for the strings, booleans and symbols. @type {Map<unknown, number>} */
  #serials = new Map();
  /** The same for keys that a Map hashes badly, by a string that stands for each. @type {Map<unknown, number>} */
  #standIns = new Map();

  /**
   * @param {Store} owner of its memory
   * @param {number} [rows] how many keys it will be given, repeats included, if that is known
   */
  constructor(owner, rows) {
    this.#table = new KeyTable(owner, rows);
    /** By id, as each first appeared. */
    this.keys = this.#table.keys;
  }

  /**
   * Gives each key's id. If there is too little memory, none is added.
   * @param {Call} call
   * @param {string} name
   * @param {ArrayLike<unknown>} list
   */
  add(call, name, list) {
    const ids = new Int32Array(list.length);
    const store = new Store();
    try {
      const at = store.allocate(ids.byteLength);
      commit(call.verb);
      this.#table.reserve(call, list.length);
      this.addInto(call, name, list, at);
      copyOut(at, int32, ids, 0, ids.length);
      return ids;
    } finally {
      store.release();
    }
  }

  /**
   * Writes each key's id to wasm memory.
   * @param {Call} call
   * @param {string} name
   * @param {ArrayLike<unknown>} list
   * @param {number} ids
   */
  addInto(call, name, list, ids) {
    const { values, kinds } = blockOf(call);
    for (let first = 0; first < list.length; first += BLOCK_VALUES) {
      const count = Math.min(list.length - first, BLOCK_VALUES);
      const allNumbers = typeof list[first] === 'number' && copyNumbers(list, first, count, values);
      if (!allNumbers) this.#describe(call, name, list, first, count);
      const block = { count, values, kinds: allNumbers ? 0 : kinds, dtype: float64.code };
      this.#table.number(call, block, ids + 4 * first, (row) => {
        const key = list[first + row] ?? null;
        return Number.isNaN(typeof key === 'object' ? Number(key) : key) ? null : key;
      });
    }
  }

  free() {
    this.#table.free();
  }

  /**
   * Writes the values and kinds of a block.
   * @param {Call} call
   * @param {string} name
   * @param {ArrayLike<unknown>} list
   * @param {number} first
   * @param {number} count
   */
  #describe(call, name, list, first, count) {
    const block = blockOf(call);
    const numbers = viewOf(float64).subarray(block.values / 8);
    const bigints = /** @type {any} */ (viewOf(int64).subarray(block.values / 8));
    const kinds = viewOf(uint8).subarray(block.kinds);
    for (let i = 0; i < count; i++) {
      const key = list[first + i] ?? NaN;
      let kind = SD_KEY_SERIAL;
      if (typeof key === 'string') {
        numbers[i] = this.#serialOfString(call, key);
      } else if (typeof key === 'number') {
        numbers[i] = key;
        kind = SD_KEY_FLOAT64;
      } else if (typeof key === 'bigint') {
        bigints[i] = key;
        if (BigInt.asIntN(64, key) === key) kind = SD_KEY_INT64;
        else if (BigInt.asUintN(64, key) === key) kind = SD_KEY_UINT64;
        else if ((numbers[i] = Number(key)) <= key && numbers[i] >= key) kind = SD_KEY_FLOAT64;
        else numbers[i] = this.#serialOf(call, this.#standIns, `n${key.toString(32)}`);
      } else if (typeof key === 'boolean' || typeof key === 'symbol') {
        numbers[i] = this.#serialOf(call, this.#serials, key);
      } else if (isDate(key)) {
        numbers[i] = key.getTime();
        kind = SD_KEY_DATE;
      } else {
        throw call.typeError(
          `${name}[${first + i}] is ${shown(key)}, but a key must be a primitive or a Date; pass several columns as { a, b }`,
        );
      }
      kinds[i] = kind;
    }
  }

  /**
   * @param {Call} call
   * @param {string} key
   * @returns {number}
   */
  #serialOfString(call, key) {
    if (key.length <= LONGEST_HASHED) return -numeralOf(key) || this.#serialOf(call, this.#serials, key);
    const parts = [];
    for (let i = 0; i < key.length; i += LONGEST_HASHED) {
      parts.push(this.#serialOfString(call, key.slice(i, i + LONGEST_HASHED)));
    }
    return this.#serialOf(call, this.#standIns, parts.join());
  }

  /**
   * @param {Call} call
   * @param {Map<unknown, number>} known
   * @param {unknown} key
   */
  #serialOf(call, known, key) {
    let serial = known.get(key);
    if (serial === undefined) {
      serial = this.#serials.size + this.#standIns.size;
      if (serial === MAX_SERIALS) {
        throw call.rangeError(
          `an array may hold at most ${MAX_SERIALS} distinct strings; pass an Arrow column`,
        );
      }
      known.set(key, serial);
    }
    return serial;
  }
}
