// One call of a verb: its options, its inputs on their way in, and all the memory that it holds.
import { SOURCE_BYTES, JOB_BYTES } from './abi.js';
import { start, wasm } from './engine.js';
import { ARENA_BYTES, checkLimit, commit } from './heap.js';
import { runHere } from './job.js';
import { isWorthReusing, returnBuffer, takeBuffer } from './spare.js';
import { stateOf, Store } from './store.js';
import { copyIn, openStream, streams } from './transfer.js';

/**
 * @import { Dtype, TypedArray } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Handle } from './store.js'
 */

/** A JS input smaller than this is copied whole even where it could be streamed. */
const STREAM_BYTES = 16384;
/** The part of the arena that is kept for descriptions of jobs and sources. */
const DESCRIPTOR_BYTES = 4096;

/**
 * What a verb yields to the runtime: the address of a job to run, a promise to wait for, or nothing,
 * to let the event loop turn. Only async calls wait.
 * @template T
 * @typedef {Generator<number | Promise<void> | undefined, T, void>} Steps
 */

export class Call extends Store {
  /** Whether a job reads JS arrays, so that all must run before the verb returns. */
  streaming = false;
  /** @type {AbortSignal | undefined} */
  signal;
  /** @type {((fraction: number) => void) | undefined} */
  onProgress;
  /** @type {TypedArray | undefined} */
  out;
  keep = false;
  /** The progress before the present job, the share of the rest that it makes, and the last told. */
  progress = 0;
  share = 0.95;
  reported = 0;
  /** Each source's address and operand, in turn, for errors. @type {(number | Operand)[]} */
  sources = [];
  /** The inputs that it reads from JS arrays. @type {Operand[]} */
  inputs = [];
  /** Handles that must go if the call fails. @type {Handle[] | undefined} */
  made;
  lane = 0;
  laneBytes = 0;
  #job = 0;
  /** @type {{ operand: Operand, dtype: Dtype, at: number }[] | undefined} */
  #pending;
  /** @type {number[] | undefined} */
  #streams;
  /** @type {ArrayBuffer[] | undefined} */
  #buffers;
  #arena = 0;
  #arenaEnd = 0;

  /**
   * @param {string} verb
   * @param {boolean} async
   */
  constructor(verb, async) {
    super();
    start();
    this.verb = verb;
    this.async = async;
  }

  /** @param {string} message */
  typeError(message) {
    return new TypeError(`${this.verb}: ${message}`);
  }

  /** @param {string} message */
  rangeError(message) {
    return new RangeError(`${this.verb}: ${message}`);
  }

  /**
   * An array to flatten an input into. It holds anything at first, and lasts until the call ends.
   * @param {Dtype} dtype
   * @param {number} length
   */
  array(dtype, length) {
    const bytes = length * dtype.bytes;
    if (!isWorthReusing(bytes)) return new dtype.Array(length);
    const buffer = takeBuffer(bytes);
    (this.#buffers ??= []).push(buffer);
    return new dtype.Array(buffer).subarray(0, length);
  }

  /**
   * What a handle stands for, kept alive until the call ends.
   * @param {Handle} handle
   * @param {string} name
   */
  use(handle, name) {
    const state = stateOf(handle, `${this.verb}: ${name}`);
    this.hold(state.store);
    return state;
  }

  /**
   * @template {Handle} T
   * @param {T} handle
   */
  give(handle) {
    (this.made ??= []).push(handle);
    return handle;
  }

  /**
   * @param {number} bytes
   * @param {number} spare
   */
  #fromArena(bytes, spare) {
    if (bytes + spare > ARENA_BYTES) return 0;
    if (!this.#arena) {
      this.#arena = this.allocate(ARENA_BYTES);
      this.#arenaEnd = this.#arena + ARENA_BYTES;
      commit(this.verb);
    }
    const at = this.#arena;
    if (at + bytes + spare > this.#arenaEnd) return 0;
    this.#arena += (bytes + 15) & ~15;
    return at;
  }

  /**
   * Memory that lasts until the call ends, and can be used after the next commit.
   * @param {number} bytes
   */
  temporary(bytes) {
    return this.#fromArena(bytes, DESCRIPTOR_BYTES) || this.allocate(bytes);
  }

  /**
   * The same, usable at once.
   * @param {number} bytes
   */
  descriptor(bytes) {
    let at = this.#fromArena(bytes, 0);
    if (!at) {
      at = this.allocate(bytes);
      commit(this.verb);
    }
    return at;
  }

  /** Where to describe the next job. Sizes are then known to fit 32 bits. */
  job() {
    checkLimit(this.verb);
    return (this.#job ||= this.descriptor(JOB_BYTES));
  }

  /**
   * Has an operand written to `at` as `dtype`, at the next commit.
   * @param {Operand} operand
   * @param {Dtype} dtype
   * @param {number} at
   */
  write(operand, dtype, at) {
    (this.#pending ??= []).push({ operand, dtype, at });
  }

  /**
   * The address of an operand as `dtype`. It is copied there, unless it is resident as that.
   * @param {Operand} operand
   * @param {Dtype} [dtype]
   * @param {Store} [store] its owner, if it is to outlast the call
   */
  stage(operand, dtype = operand.dtype, store) {
    const { data } = operand;
    const converts = dtype.code !== operand.dtype.code;
    if (!data && !converts) {
      if (operand.store) store?.hold(operand.store);
      return operand.at;
    }
    const bytes = operand.length * dtype.bytes;
    let at = store ? 0 : this.#fromArena(bytes, DESCRIPTOR_BYTES);
    if (at && data && !converts) {
      copyIn(data, dtype, at);
      return at;
    }
    // Copies to shared memory are slow unless both ends have the same alignment.
    const skew = data && !converts ? data.byteOffset % 8 : 0;
    at ||= (store ?? this).allocate(bytes + skew) + skew;
    this.write(operand, dtype, at);
    return at;
  }

  /**
   * Describes an operand to the kernels.
   * @param {Operand} operand
   * @param {number} at
   * @param {number} stream
   * @param {Dtype} dtype
   * @param {number} next
   */
  #describe(operand, at, stream, dtype, next) {
    const source = this.descriptor(SOURCE_BYTES);
    wasm.sd_source_init(source, at, stream, dtype.code, operand.length, next);
    this.sources.push(source, operand);
    return source;
  }

  /**
   * A source that any thread can read at any time.
   * @param {Operand} operand
   * @param {Dtype} [dtype]
   * @param {number} [next]
   */
  resident(operand, dtype = operand.dtype, next = 0) {
    return this.#describe(operand, this.stage(operand, dtype), 0, dtype, next);
  }

  /**
   * A source that reads an operand where it is, for a job that runs before the verb returns.
   * @param {Operand} operand
   * @param {number} [next]
   */
  streamed(operand, next = 0) {
    if (!isWorthStreaming(operand)) return this.resident(operand, operand.dtype, next);
    return this.#stream(operand, next);
  }

  /**
   * @param {Operand} operand
   * @param {number} next
   */
  #stream(operand, next) {
    const stream = operand.data ? openStream(operand.data) : 0;
    (this.#streams ??= []).push(stream);
    return this.#describe(operand, operand.at, stream, operand.dtype, next);
  }

  /** Makes all that is allocated usable, and writes the inputs that wait for it. */
  commit() {
    commit(this.verb);
    const pending = this.#pending;
    if (!pending) return;
    this.#pending = undefined;
    let job = 0;
    for (const { operand, dtype, at } of pending) {
      if (operand.data && dtype.code === operand.dtype.code) {
        copyIn(operand.data, dtype, at);
      } else {
        job ||= this.descriptor(JOB_BYTES);
        wasm.sd_convert(job, this.#stream(operand, 0), operand.length, at, dtype.code);
        runHere(this, job);
      }
    }
  }

  /** @param {number} fraction of the present job */
  report(fraction) {
    const overall = this.progress + (1 - this.progress) * this.share * fraction;
    if (overall <= this.reported) return;
    this.reported = overall;
    this.onProgress?.(overall);
  }

  checkAbort() {
    if (this.signal?.aborted) throw this.signal.reason;
  }

  close() {
    if (this.#streams) for (const stream of this.#streams) streams.delete(stream);
    this.#buffers?.forEach(returnBuffer);
    this.release();
  }
}

/** @param {Operand} operand */
export function isWorthStreaming(operand) {
  return operand.data !== undefined && operand.data.byteLength >= STREAM_BYTES;
}
