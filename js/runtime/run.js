// The two ways to run a verb. A verb returns a generator that yields its jobs; see `Steps`.
import { defer, inThisRequest } from '#host';
import { unwindStack } from '../engine/engine.js';
import { sd_job_advance } from '../wasm/core.js';
import { letCollect, weighHandles } from './ballast.js';
import { Call } from './call.js';
import { endJob, finishesAtOnce, runPhaseBlocking, startJob } from './job.js';
import { schedulePhase } from './scheduler.js';
import { streamsToEnd } from './streaming.js';

/** @import { Steps } from './call.js' */

/**
 * @template T
 * @typedef {(call: Call, a: any, b: any, c: any, d: any) => Steps<T>} Verb
 */

/** @param {Call} call */
function succeed(call) {
  call.checkAbort();
  call.progress.listener?.(1);
}

/**
 * @param {Call} call
 * @param {Steps<unknown> | undefined} steps
 */
function abandon(call, steps) {
  unwindStack();
  steps?.return(undefined);
  for (const handle of call.made ?? []) handle.dispose();
}

/**
 * Waits for a promise, or for the event loop to turn, but no longer than until an abort.
 * @param {Call} call
 * @param {Promise<void> | undefined} promise
 * @returns {Promise<void>}
 */
function wait({ signal }, promise) {
  return new Promise((resolve) => {
    const done = () => {
      signal?.removeEventListener('abort', done);
      resolve();
    };
    signal?.addEventListener('abort', done);
    if (promise) inThisRequest(promise).then(done);
    else defer(done);
  });
}

/**
 * @template T
 * @param {string} name
 * @param {Verb<T>} verb
 * @returns {(a?: unknown, b?: unknown, c?: unknown, d?: unknown) => T}
 */
export function blocking(name, verb) {
  return (a, b, c, d) => {
    const call = new Call(name, false);
    /** @type {Steps<T> | undefined} */
    let steps;
    try {
      steps = verb(call, a, b, c, d);
      let next;
      while (!(next = steps.next()).done) {
        const job = next.value;
        if (typeof job !== 'number') continue;
        startJob(call, job);
        do runPhaseBlocking(call, job);
        while (sd_job_advance(job));
        endJob(call, job);
        call.progress.countJob();
      }
      succeed(call);
      return next.value;
    } catch (error) {
      abandon(call, steps);
      throw error;
    } finally {
      call.close();
      weighHandles();
    }
  };
}

/**
 * @template T
 * @param {string} name
 * @param {Verb<T>} verb
 * @returns {(a?: unknown, b?: unknown, c?: unknown, d?: unknown) => Promise<T>}
 */
export function promising(name, verb) {
  return async (a, b, c, d) => {
    const call = new Call(name, true);
    /** @type {Steps<T> | undefined} */
    let steps;
    try {
      steps = verb(call, a, b, c, d);
      let next;
      while (!(next = steps.next()).done) {
        const job = next.value;
        if (typeof job !== 'number') {
          call.inputs.commit();
          await wait(call, job);
          call.checkAbort();
          continue;
        }
        startJob(call, job);
        do {
          const isOver = finishesAtOnce(call, job) || (call.inputs.streaming && streamsToEnd(call, job));
          if (!isOver) await inThisRequest(schedulePhase(call, job));
        } while (sd_job_advance(job));
        endJob(call, job);
        call.progress.countJob();
      }
      succeed(call);
      return next.value;
    } catch (error) {
      abandon(call, steps);
      throw error;
    } finally {
      call.close();
      if (weighHandles()) await letCollect();
    }
  };
}
