// The keys of an accumulator's groups, matched by value from one part to the next.
import { KeySet, MAX_KEYS } from '../keys/key-set.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @typedef {unknown[] | Record<string, unknown[]> | undefined} Keys as `factorize` gives them, if there are any
 */

/**
 * The names of the key columns, in an order that does not depend on how they were given.
 * @param {Keys} keys
 */
export function namesOf(keys) {
  return keys && !Array.isArray(keys) ? Object.keys(keys).sort() : undefined;
}

/**
 * The key columns, in the order of `namesOf`.
 * @param {Keys} keys
 */
export function columnsOf(keys) {
  if (!keys) return [];
  return Array.isArray(keys) ? [keys] : (namesOf(keys) ?? []).map((name) => keys[name]);
}

/**
 * Keys of the same form, with each column changed.
 * @param {Keys} keys
 * @param {(column: unknown[]) => unknown[]} change
 * @returns {Keys}
 */
export function mapColumns(keys, change) {
  if (!keys || Array.isArray(keys)) return keys && change(keys);
  return Object.fromEntries(Object.entries(keys).map(([name, column]) => [name, change(column)]));
}

/**
 * A key that the user cannot change. Only a Date is an object.
 * @param {unknown} key
 */
export function copyKey(key) {
  return typeof key === 'object' && key !== null ? new Date(Number(key)) : key;
}

/**
 * One number for each pair of ids.
 * @param {Int32Array} left
 * @param {Int32Array} right
 */
function pairsOf(left, right) {
  const pairs = new Float64Array(left.length);
  for (let i = 0; i < pairs.length; i++) pairs[i] = left[i] * MAX_KEYS + right[i];
  return pairs;
}

export class GroupKeys {
  size = 0;
  /** For each column: its distinct keys, and their distinct pairs with the columns before it. */
  #sets;
  /** The group of each code. One from a merge that failed has none. @type {number[]} */
  #groups = [];

  /**
   * @param {Keys} form keys with the same columns
   * @param {Store} store for the hash tables
   */
  constructor(form, store) {
    this.store = store;
    this.keys = mapColumns(form, () => []);
    this.#sets = columnsOf(form).map(() => ({ distinct: new KeySet(store), pairs: new KeySet(store) }));
  }

  /**
   * A number for each row of keys, from 0 in order of first appearance.
   * @param {Call} call
   * @param {Keys} keys
   * @returns {Int32Array}
   */
  codesOf(call, keys) {
    let codes = Int32Array.of(0);
    for (const [i, column] of columnsOf(keys).entries()) {
      const { distinct, pairs } = this.#sets[i];
      const ids = distinct.add(call, 'keys', column);
      codes = i === 0 ? ids : pairs.add(call, 'keys', pairsOf(codes, ids));
    }
    return codes;
  }

  /**
   * Finds the group of each of some distinct keys. New ones get the next numbers, but join only on `keep`.
   * @param {Call} call
   * @param {Keys} keys
   */
  match(call, keys) {
    const codes = this.codesOf(call, keys);
    let size = this.size;
    const ids = new Int32Array(codes.length);
    for (let row = 0; row < ids.length; row++) ids[row] = this.#groups[codes[row]] ?? size++;
    const keep = () => {
      const [own, given] = [columnsOf(this.keys), columnsOf(keys)];
      for (let row = 0; this.size < size; row++) {
        if (ids[row] < this.size) continue;
        this.#groups[codes[row]] = this.size++;
        for (let i = 0; i < own.length; i++) own[i].push(copyKey(given[i][row]));
      }
    };
    return { ids, size, keep };
  }
}
