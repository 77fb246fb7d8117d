// The wasm memory of one call. It is all freed when the call ends.
import { SD_JOB_BYTES } from '../wasm/core.js';
import { ARENA_BYTES, checkLimit, commit } from './heap.js';
import { Store } from './store.js';

/** The part of the arena that is kept for descriptions of jobs and sources. */
const DESCRIPTOR_BYTES = 2 * SD_JOB_BYTES;

export class CallMemory extends Store {
  #verb;
  #job = 0;
  #arena = 0;
  #arenaEnd = 0;
  /** The worker context with which this thread runs the call's jobs. */
  context = 0;
  contextBytes = 0;

  /** @param {string} verb */
  constructor(verb) {
    super();
    this.#verb = verb;
  }

  /**
   * A small buffer that is usable at once, or 0 if the arena has too little room.
   * @param {number} bytes
   * @param {number} [spare] the bytes to leave
   */
  fromArena(bytes, spare = DESCRIPTOR_BYTES) {
    if (bytes + spare > ARENA_BYTES) return 0;
    if (!this.#arena) {
      this.#arena = this.allocate(ARENA_BYTES);
      this.#arenaEnd = this.#arena + ARENA_BYTES;
      commit(this.#verb);
    }
    const at = this.#arena;
    if (at + bytes + spare > this.#arenaEnd) return 0;
    this.#arena += (bytes + 15) & ~15;
    return at;
  }

  /**
   * A buffer that can be used after the next commit.
   * @param {number} bytes
   */
  temporary(bytes) {
    return this.fromArena(bytes) || this.allocate(bytes);
  }

  /**
   * A buffer that is usable at once.
   * @param {number} bytes
   */
  descriptor(bytes) {
    let at = this.fromArena(bytes, 0);
    if (!at) {
      at = this.allocate(bytes);
      commit(this.#verb);
    }
    return at;
  }

  /** Where to describe the next job. Sizes are then known to fit 32 bits. */
  job() {
    checkLimit(this.#verb);
    return (this.#job ||= this.descriptor(SD_JOB_BYTES));
  }
}
