// A growing table of distinct keys in wasm memory, fed a block at a time.
import { COPY_SLACK } from '../engine/streams.js';
import { commit } from '../runtime/heap.js';
import { Store } from '../runtime/store.js';
import { viewOf } from '../runtime/transfer.js';
import { bitmapBytes, BLOCK_VALUES } from '../tensor/arrow-decoder.js';
import { int32 } from '../tensor/dtypes.js';
import {
  SD_KEY_BYTES,
  sd_key_table_bytes,
  sd_key_table_init,
  sd_key_table_text,
  sd_number_keys,
} from '../wasm/keys.js';

/** @import { Call } from '../runtime/call.js' */

/** The keys are returned in one JS array, and engines end the process at about twice this length. */
export const MAX_KEYS = 2 ** 26;

/** @type {WeakMap<Call, { values: number, kinds: number, validity: number, newRows: number }>} */
const blocks = new WeakMap();

/**
 * The buffers in which a call describes each block of keys.
 * @param {Call} call
 */
export function blockOf(call) {
  let block = blocks.get(call);
  if (!block) {
    const room = (/** @type {number} */ bytes) => call.memory.descriptor(bytes);
    block = {
      values: room(SD_KEY_BYTES * BLOCK_VALUES + COPY_SLACK),
      kinds: room(BLOCK_VALUES),
      validity: room(bitmapBytes(BLOCK_VALUES)),
      newRows: room(int32.bytes * BLOCK_VALUES),
    };
    blocks.set(call, block);
  }
  return block;
}

/**
 * The distinct keys of a column, in order of appearance.
 * @template [Key=unknown]
 */
export class KeyTable {
  /** By id. @type {Key[]} */
  keys = [];
  #owner;
  /** @type {Store | undefined} */
  #store;
  #at = 0;
  #request = {
    capacity: 0,
    text_capacity: 0,
    rows: 0,
    secret: [0, 0, 0, 0].map(() => Math.random() * 2 ** 32),
  };

  /**
   * @param {Store} owner
   * @param {number} [rows] how many keys it will be given, repeats included, if that is known
   */
  constructor(owner, rows = 0) {
    this.#owner = owner;
    this.#request.rows = rows;
  }

  /**
   * Makes room for more keys.
   * @param {Call} call
   * @param {number} count
   * @param {number} [textBytes] the total length of those that are strings
   */
  reserve(call, count, textBytes = 0) {
    const old = this.#request;
    const keys = this.keys.length + count;
    const text = textBytes + (textBytes && this.#at && sd_key_table_text(this.#at));
    if (keys <= old.capacity && text <= old.text_capacity) return;
    const request = { ...old };
    if (keys > old.capacity) request.capacity = Math.min(2 * keys, old.rows || Infinity);
    if (text > old.text_capacity) request.text_capacity = 2 * text;
    const store = new Store();
    try {
      const at = store.allocate(sd_key_table_bytes(request));
      commit(call.verb);
      sd_key_table_init(at, request, this.#at);
      this.free();
      this.#owner.hold(store);
      [this.#store, this.#at, this.#request] = [store, at, request];
    } finally {
      store.release();
    }
  }

  /**
   * Numbers a block of at most BLOCK_VALUES keys.
   * @param {Call} call
   * @param {Parameters<typeof sd_number_keys>[1] & { count: number }} block
   * @param {number} ids where to write them
   * @param {(row: number) => Key} keyAt asked once for each new key
   */
  number(call, block, ids, keyAt) {
    this.reserve(call, block.count);
    const { newRows } = blockOf(call);
    const added = sd_number_keys(this.#at, block, ids, newRows);
    const { keys } = this;
    if (keys.length + added > MAX_KEYS)
      throw call.rangeError(`there may be at most ${MAX_KEYS} distinct keys`);
    const rows = viewOf(int32);
    for (let i = 0; i < added; i++) keys.push(keyAt(rows[newRows / 4 + i]));
  }

  /** Gives its memory back before its owner would. Only `keys` can then be used. */
  free() {
    if (this.#store) this.#owner.drop(this.#store);
  }
}
