// The parts on their way into an accumulator. They are made side by side, but merged in the order of
// their calls.
import { runHere } from '../runtime/job.js';
import { formOf } from './part.js';
import { Totals } from './totals.js';

/**
 * @import { Reduction } from '../reduce/reducers.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Part } from './part.js'
 */

/**
 * @typedef {object} Turn
 * @property {Part} part
 * @property {boolean} isLeft by a sync call, which could not wait for the async ones before it
 * @property {() => void} [wake] for an async call that waits
 */

/**
 * Runs some steps with no pause in which another call could begin the same.
 * @param {Call} call
 * @param {Steps<void>} steps
 */
function runAtOnce(call, steps) {
  for (const job of steps) if (typeof job === 'number') runHere(call, job);
}

export class Queue {
  /** @type {Turn[]} */
  #turns = [];

  /**
   * @param {Call} call
   * @param {Reduction} reduction
   */
  constructor(call, reduction) {
    this.store = call.memory.child();
    this.totals = new Totals(call, reduction, this.store);
  }

  /**
   * The totals of every call that has had its turn.
   * @param {Call} call
   */
  settle(call) {
    this.#mergeLeft(call);
    runAtOnce(call, this.totals.flush(call));
    return this.totals.part;
  }

  /** @param {Call} call */
  #mergeLeft(call) {
    while (this.#turns[0]?.isLeft) {
      const { part } = this.#turns[0];
      runAtOnce(call, this.totals.merge(call, part));
      this.#turns.shift();
      this.store.drop(part.store);
    }
  }

  /**
   * Takes a place in the queue, and merges a part when it is written and its turn has come.
   * @param {Call} call
   * @param {string} name of what the part came from
   * @param {Part} part
   * @param {Steps<void>} [writing] its summaries, if they are not there yet
   * @returns {Steps<void>}
   */
  *add(call, name, part, writing) {
    this.#checkForm(call, name, part);
    /** @type {Turn} */
    const turn = { part, isLeft: false };
    this.#turns.push(turn);
    try {
      if (writing) yield* writing;
      // The piece has been read, so later jobs may go to workers.
      call.inputs.streaming = false;
      if (call.async && this.#firstRunning() !== turn) yield new Promise((resolve) => (turn.wake = resolve));
      // Nothing of the user's may fail the call once it has had an effect.
      call.progress.listener?.(1);
      call.progress.listener = undefined;
      call.beginOut();
      this.#mergeLeft(call);
      turn.isLeft = this.#turns[0] !== turn;
      if (turn.isLeft) this.store.hold(part.store);
      else yield* this.totals.merge(call, part);
    } finally {
      if (!turn.isLeft) this.#turns.splice(this.#turns.indexOf(turn), 1);
      this.#firstRunning()?.wake?.();
    }
  }

  #firstRunning() {
    return this.#turns.find(({ isLeft }) => !isLeft);
  }

  /**
   * @param {Call} call
   * @param {string} name
   * @param {Part} part
   */
  #checkForm(call, name, part) {
    const merged = this.totals.part;
    const earlier = merged.hasRows ? merged : this.#turns.find((turn) => turn.part.hasRows)?.part;
    if (part.hasRows && earlier && formOf(part) !== formOf(earlier)) {
      throw call.typeError(`${name} has ${formOf(part)}, but the accumulator has ${formOf(earlier)}`);
    }
  }
}
