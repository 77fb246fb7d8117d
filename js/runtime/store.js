// Ownership of wasm memory: stores count their holders, and handles hold stores for users.
import { dropSlack } from './ballast.js';
import { allocate, free, heap } from './heap.js';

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
    this.held?.splice(this.held.indexOf(other), 1);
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

/** @param {Owning} state */
function letGo(state) {
  heap.handles--;
  state.store.release();
}

/** Older workerd has no registry, and there only `dispose` frees. @type {FinalizationRegistry<Owning> | undefined} */
const abandoned =
  globalThis.FinalizationRegistry &&
  new FinalizationRegistry((state) => {
    letGo(state);
    dropSlack();
  });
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
    heap.handles++;
    abandoned?.register(this, state, this);
  }

  get [Symbol.toStringTag]() {
    return this.#kind;
  }

  dispose() {
    const state = states.get(this);
    if (!state) return;
    states.delete(this);
    abandoned?.unregister(this);
    letGo(state);
  }

  /** Its contents are in wasm memory, so JSON would silently lose them. */
  toJSON() {
    const advice =
      'save' in this
        ? 'use its save()'
        : 'download' in this
          ? 'use its download().toArray()'
          : 'save what it was made from';
    throw new TypeError(`a ${this.#kind} cannot be written as JSON; ${advice}`);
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
