// Running the phases of async calls: on workers, or in slices here while there are too few of them.
import { defer, now, repeat } from '#host';
import { unwindStack } from '../engine/engine.js';
import { SD_PROGRESS, sd_job_get, sd_job_step } from '../wasm/core.js';
import { spareContexts, workerLost } from './job.js';
import { census, idleWorkers, listener, startWorker, threadCount } from './pool.js';
import { Store } from './store.js';

/**
 * @import { Call } from './call.js'
 * @import { Member } from './pool.js'
 */

export const SLICE_MS = 4;
/** How often progress is told, and workers change to a call that has been waiting. */
const TICK_MS = 20;

/** The phases in flight, the longest waiting first. @type {Set<Phase>} */
const phases = new Set();
/** Those that have workers. @type {Set<Phase>} */
const served = new Set();
/** How many slices have begun, and whether the next has been asked for. */
let slices = 0;
let sliceDue = false;

class Phase {
  /** Contexts that have begun and wait for a thread. @type {number[]} */
  paused = [];
  /** Contexts that have not begun; undefined until a second thread wants one. @type {number[] | undefined} */
  spare;
  /** @type {Set<Member>} */
  workers = new Set();
  store = new Store();
  slicesSeen = -1;
  /** @type {{ reason: unknown } | undefined} */
  failure;
  onAbort = () => this.fail(this.call.signal?.reason);

  /**
   * @param {Call} call
   * @param {number} job
   * @param {() => void} resolve
   * @param {(reason: unknown) => void} reject
   */
  constructor(call, job, resolve, reject) {
    this.call = call;
    this.job = job;
    this.resolve = resolve;
    this.reject = reject;
    this.paused.push(call.memory.context);
    this.stopTicking = repeat(() => this.tick(), TICK_MS);
    call.signal?.addEventListener('abort', this.onAbort);
  }

  /** Each phase has a timer of its own, so that none depends on a callback that another's host has dropped. */
  tick() {
    if (phases.size > served.size) for (const worker of this.workers) worker.pause();
    if (this.workers.size) this.report();
    if (sliceDue && this.slicesSeen === slices) dispatchAfresh();
    this.slicesSeen = slices;
  }

  takeContext() {
    if (this.failure) return undefined;
    return this.paused.pop() ?? (this.spare ??= spareContexts(this.store, this.job)).pop();
  }

  /**
   * @param {number} context
   * @param {boolean} finished
   */
  returnContext(context, finished) {
    if (finished) {
      // No task is left to claim.
      this.spare = [];
    } else {
      this.paused.push(context);
      if (phases.delete(this)) phases.add(this);
    }
    this.settle();
  }

  /** @param {Member} worker */
  employ(worker) {
    const context = this.takeContext();
    if (!context) return false;
    const accepted = worker.offer(this.job, context, (outcome, cause) => {
      this.workers.delete(worker);
      if (!this.workers.size) served.delete(this);
      if (outcome === 'lost') this.fail(workerLost(this.call, cause));
      else this.returnContext(context, outcome === 'finished');
    });
    if (accepted) {
      this.workers.add(worker);
      served.add(this);
    } else {
      this.paused.push(context);
    }
    return true;
  }

  /** @param {number} deadline */
  slice(deadline) {
    const context = this.takeContext();
    if (!context) return false;
    try {
      let more;
      do more = sd_job_step(this.job, context);
      while (more && now() < deadline);
      this.returnContext(context, !more);
    } catch (error) {
      unwindStack();
      this.fail(error);
    }
    this.report();
    return true;
  }

  report() {
    if (!this.call.progress.listener || this.failure || !phases.has(this)) return;
    try {
      this.call.progress.report(sd_job_get(this.job, SD_PROGRESS));
    } catch (error) {
      this.fail(error);
    }
  }

  /** @param {unknown} reason */
  fail(reason) {
    this.failure ??= { reason };
    for (const worker of this.workers) worker.pause();
    this.settle();
  }

  /** Ends the phase if it is over, and no worker can still touch its memory. */
  settle() {
    if (this.workers.size || (this.paused.length && !this.failure) || !phases.delete(this)) return;
    this.call.signal?.removeEventListener('abort', this.onAbort);
    this.stopTicking();
    this.store.release();
    if (this.failure) this.reject(this.failure.reason);
    else this.resolve();
  }
}

function runSlice() {
  slices++;
  // Asking for the next slice first lets a timer's delay pass during this one.
  dispatchAfresh();
  if (!sliceDue) return;
  const deadline = now() + SLICE_MS;
  for (const phase of phases) if (phase.slice(deadline)) break;
}

/** Of several requests for one slice, the first to arrive runs it. */
function requestSlice() {
  const asked = slices;
  try {
    defer(() => asked === slices && runSlice());
    sliceDue = true;
  } catch (error) {
    for (const phase of phases) if (!served.has(phase)) phase.fail(error);
  }
}

/** Does not count on a slice that was asked for: workerd drops the callbacks of a request that has ended. */
function dispatchAfresh() {
  sliceDue = false;
  dispatch();
}

function dispatch() {
  if (!phases.size) return;
  const threads = threadCount();
  const { ready, busy } = census();
  for (const worker of threads > 1 ? idleWorkers().slice(0, Math.max(0, threads - busy)) : []) {
    for (const phase of phases) if (phase.employ(worker)) break;
  }
  const short = threads === 1 ? busy === 0 : ready < threads;
  const waiting =
    phases.size > served.size ||
    [...served].some((phase) => !phase.failure && (phase.paused.length || phase.spare?.length !== 0));
  if (short && waiting && !sliceDue) {
    startWorker();
    requestSlice();
  }
}

listener.onChange = dispatch;

/**
 * Runs the rest of a job's present phase, from where the call's context is, without blocking.
 * @param {Call} call
 * @param {number} job
 * @returns {Promise<void>}
 */
export function schedulePhase(call, job) {
  return new Promise((resolve, reject) => {
    call.checkAbort();
    phases.add(new Phase(call, job, resolve, reject));
    dispatchAfresh();
  });
}
