// Ownership of wasm memory: stores count their holders, and handles hold stores for users.
import { allocate, free } from './heap.js';

/** Some allocations, freed together when the last holder lets go. */
export class Store {
  holders = 1;
  /** Addresses and sizes, in turn. @type {number[]} */
  blocks = [];
  /** @type {Store[] | undefined} */
  held;

  /** @param {number} bytes */
  allocate(bytes) {
    const at = allocate(bytes);
    this.blocks.push(at, bytes);
    return at;
  }

  /**
   * Keeps another store alive for as long as this one is.
   * @param {Store} other
   */
  hold(other) {
    (this.held ??= []).push(other.retain());
  }

  /**
   * Undoes `hold`.
   * @param {Store} other
   */
  drop(other) {
    this.held = this.held?.filter((store) => store !== other);
    other.release();
  }

  /** A new store that lives as long as this one, or longer if something else holds it. */
  child() {
    const store = new Store();
    (this.held ??= []).push(store);
    return store;
  }

  retain() {
    this.holders++;
    return this;
  }

  release() {
    if (--this.holders > 0) return;
    const { blocks, held } = this;
    for (let i = blocks.length - 2; i >= 0; i -= 2) free(blocks[i], blocks[i + 1]);
    if (held) for (const store of held) store.release();
  }
}

/** @typedef {{ store: Store }} Owning */

/** @type {FinalizationRegistry<Owning>} */
const abandoned = new FinalizationRegistry((state) => state.store.release());
/** What each handle stands for, until it is disposed. @type {WeakMap<object, Owning>} */
const states = new WeakMap();

/** What users get in place of memory. */
export class Handle {
  #kind;

  /**
   * @param {string} kind its class, whose name a minifier would change
   * @param {Owning} state
   */
  constructor(kind, state) {
    this.#kind = kind;
    state.store.retain();
    states.set(this, state);
    abandoned.register(this, state, this);
  }

  get [Symbol.toStringTag]() {
    return this.#kind;
  }

  dispose() {
    const state = states.get(this);
    if (!state) return;
    states.delete(this);
    abandoned.unregister(this);
    state.store.release();
  }

  [Symbol.dispose ?? Symbol.for('Symbol.dispose')]() {
    this.dispose();
  }
}

/**
 * @param {Handle} handle
 * @param {string} subject what to call it in an error
 */
export function stateOf(handle, subject) {
  const state = states.get(handle);
  if (!state) throw new TypeError(`${subject} has been disposed`);
  return state;
}
