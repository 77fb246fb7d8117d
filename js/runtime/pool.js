// The worker threads, started on first need.
import { cores, hasThreads, spareAddressSpace, spawn } from '#host';
import { buffer, compiled, memory } from '../engine/engine.js';
import { SD_STACK_BYTES } from '../wasm/core.js';
import { allocateSpare, freeForWorker } from './heap.js';
import * as word from './protocol.js';

const WORKER_BYTES = SD_STACK_BYTES + word.CONTROL_WORDS * 4;
/** What the engine and the C library map for a thread, at most. */
const WORKER_ADDRESS_SPACE = 256 << 20;
/** A blocked caller gives up on a worker that makes no step in this many waits. */
const PATIENCE = 200;
const WAIT_MS = 50;

/** @type {Member[]} */
const members = [];
/** @type {number | undefined} */
let configured;
let cannotStart = false;

/** Called when a worker becomes free or is lost. */
export const listener = { onChange() {} };

export function threadCount() {
  return hasThreads && !cannotStart ? (configured ??= cores()) : 1;
}

/** @param {number} count */
export function setThreadCount(count) {
  configured = count;
  cannotStart = false;
  retireSurplus();
}

/** With one thread, the caller's does the work. */
function wanted() {
  return threadCount() > 1 ? threadCount() : 0;
}

function retireSurplus() {
  for (const member of idleWorkers().slice(0, Math.max(0, members.length - wanted()))) member.retire();
}

/** Starts one more, if there are too few. Each start holds this thread for a moment. */
export function startWorker() {
  for (const member of members.filter((each) => each.state === word.GONE)) member.retire();
  // Starting takes a core for tens of milliseconds, which the call and the engine's compiler need too.
  const starting = members.filter(({ state }) => state === word.STARTING).length;
  if (members.length >= wanted() || starting >= wanted() / 2) return;
  if (spareAddressSpace() < (starting + 2) * WORKER_ADDRESS_SPACE) {
    // Make do with those that there are.
    if (!starting) configured = Math.max(1, members.length);
    return;
  }
  const at = allocateSpare(WORKER_BYTES, true);
  if (!at) return;
  try {
    members.push(new Member(at));
  } catch {
    cannotStart = true;
    freeForWorker(at, WORKER_BYTES);
  }
}

export function idleWorkers() {
  return members.filter((member) => member.state === word.IDLE);
}

/** How many workers have started, and how many of those have a context. */
export function census() {
  const ready = members.filter(({ state }) => state !== word.STARTING && state !== word.GONE);
  return { ready: ready.length, busy: ready.filter(({ state }) => state !== word.IDLE).length };
}

/** @typedef {(outcome: 'finished' | 'paused' | 'lost', cause?: unknown) => void} OnReturn */

export class Member {
  /** Set while it has a context of an async call. @type {OnReturn | undefined} */
  #onReturn;
  #ended = false;
  #words;
  #at;
  #thread;

  /** @param {number} at */
  constructor(at) {
    const control = at + SD_STACK_BYTES;
    this.#at = at;
    this.#words = new Int32Array(buffer, control, word.CONTROL_WORDS).fill(0);
    this.#thread = spawn(
      { core: compiled[0], memory, control },
      () => this.#onMessage(),
      (cause) => this.#onEnd(cause),
    );
  }

  get state() {
    return this.#ended ? word.GONE : Atomics.load(this.#words, word.STATE);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #moves(from, to) {
    const moved = Atomics.compareExchange(this.#words, word.STATE, from, to) === from;
    if (to === word.OFFERED || to === word.GONE) Atomics.notify(this.#words, word.STATE);
    return moved;
  }

  /**
   * Hands an idle worker a context. Without `onReturn`, the caller must `join` it.
   * @param {number} job
   * @param {number} context
   * @param {OnReturn} [onReturn]
   */
  offer(job, context, onReturn) {
    const words = this.#words;
    for (let sent = words[word.MODULES]; sent + 1 < compiled.length; words[word.MODULES] = ++sent) {
      this.#thread.send(compiled[sent + 1]);
    }
    words[word.JOB] = job;
    words[word.CONTEXT] = context;
    words[word.STOP] = 0;
    words[word.TELL] = onReturn ? 1 : 0;
    if (!this.#moves(word.IDLE, word.OFFERED)) return false;
    this.#onReturn = onReturn;
    if (onReturn) this.#thread.keepAlive(true);
    return true;
  }

  pause() {
    Atomics.store(this.#words, word.STOP, 1);
  }

  /** Blocks until the worker has left its context. False if it died in it. */
  join() {
    const words = this.#words;
    if (this.#moves(word.OFFERED, word.IDLE)) return true;
    for (let waits = 0, pulse = 0; this.state === word.RUNNING; waits++) {
      if (waits === PATIENCE) {
        this.retire();
        return false;
      }
      Atomics.wait(words, word.STATE, word.RUNNING, WAIT_MS);
      if (pulse !== (pulse = Atomics.load(words, word.PULSE))) waits = 0;
    }
    return this.state !== word.FAILED && this.#moves(this.state, word.IDLE);
  }

  #onMessage() {
    const { state } = this;
    const onReturn = this.#onReturn;
    if (onReturn && (state === word.PAUSED || state === word.FINISHED)) {
      this.#onReturn = undefined;
      this.#moves(state, word.IDLE);
      this.#thread.keepAlive(false);
      onReturn(state === word.FINISHED ? 'finished' : 'paused');
    }
    if (members.length > wanted()) retireSurplus();
    listener.onChange();
  }

  /** Takes it out of the pool. Its stack is freed once its thread has ended. */
  retire() {
    members.splice(members.indexOf(this), 1);
    const running = this.state === word.RUNNING;
    if (!this.#ended) this.#moves(this.state, word.GONE);
    if (running) this.#thread.terminate();
  }

  /** @param {unknown} cause */
  #onEnd(cause) {
    if (this.#ended) return;
    const { state } = this;
    this.#ended = true;
    if (members.includes(this)) this.retire();
    freeForWorker(this.#at, WORKER_BYTES);
    if (state === word.STARTING) cannotStart = true;
    this.#onReturn?.(state === word.RUNNING || state === word.FAILED ? 'lost' : 'paused', cause);
    this.#onReturn = undefined;
    listener.onChange();
  }
}
