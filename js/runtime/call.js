// One call of a verb: the options that control it, and the parts that serve it until it ends.
import { Errors } from '../checks/errors.js';
import { start } from '../engine/engine.js';
import { Inputs } from './inputs.js';
import { CallMemory } from './memory.js';
import { Progress } from './progress.js';
import { stateOf } from './store.js';

/**
 * @import { Dtype, TypedArray } from '../tensor/dtypes.js'
 * @import { Handle } from './store.js'
 */

/**
 * What a verb yields to the runtime: the address of a job to run, a promise to wait for, or nothing,
 * to let the event loop turn. Only async calls wait. A verb describes all its JS inputs before it
 * first yields.
 * @template T
 * @typedef {Generator<number | Promise<void> | undefined, T, void>} Steps
 */

export class Call extends Errors {
  /** @type {AbortSignal | undefined} */
  signal;
  /** @type {TypedArray | undefined} */
  out;
  keep = false;
  /** When it began to hold the thread by streaming, in ms. @type {number | undefined} */
  streamingSince;
  /** Set by a family whose kernels have faults of their own. @type {import('./faults.js').Explain | undefined} */
  explainFault;
  /** Handles that must go if the call fails. @type {Handle[] | undefined} */
  made;

  /**
   * @param {string} verb
   * @param {boolean} async
   */
  constructor(verb, async) {
    super(verb);
    start();
    this.async = async;
    this.memory = new CallMemory(verb);
    this.inputs = new Inputs(this);
    this.progress = new Progress();
  }

  /**
   * Room for an input that is flattened.
   * @param {Dtype} dtype
   * @param {number} length
   */
  array(dtype, length) {
    return this.inputs.array(dtype, length);
  }

  /**
   * What a handle stands for, kept alive until the call ends.
   * @param {Handle} handle
   * @param {string} name
   */
  use(handle, name) {
    const state = stateOf(handle, `${this.verb}: ${name}`);
    this.memory.hold(state.store);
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

  checkAbort() {
    if (this.signal?.aborted) throw this.signal.reason;
  }

  /** To be called before the first write to `out`, which an abort must leave whole or untouched. */
  beginOut() {
    this.checkAbort();
    this.signal = undefined;
  }

  close() {
    this.inputs.close();
    this.memory.release();
  }
}
