// Running a job on the calling thread, from its start to its end.
import { canWait } from '#host';
import {
  SD_CONTEXT_BYTES,
  SD_FAULT,
  SD_PHASE_STEPS,
  SD_PROGRESS,
  SD_TASKS,
  SD_WORKSPACE_BYTES,
  sd_context_reset,
  sd_job_advance,
  sd_job_get,
  sd_job_start,
  sd_job_step,
} from '../wasm/core.js';
import { faultOf } from './faults.js';
import { allocateSpare } from './heap.js';
import { idleWorkers, listener, startWorker, threadCount } from './pool.js';
import { Store } from './store.js';

/** @import { Call } from './call.js' */

/** A phase of no more steps is over before another thread could be told of it. */
const INLINE_STEPS = 2;
const REPORT_STEPS = 8;

/**
 * Gives a described job its memory, and brings in its inputs.
 * @param {Call} call
 * @param {number} job
 */
export function startJob(call, job) {
  const workspaceBytes = sd_job_get(job, SD_WORKSPACE_BYTES);
  const workspace = call.memory.temporary(workspaceBytes);
  const contextBytes = sd_job_get(job, SD_CONTEXT_BYTES);
  if (contextBytes > call.memory.contextBytes) {
    call.memory.context = call.memory.temporary(contextBytes);
    call.memory.contextBytes = contextBytes;
  }
  call.inputs.commit();
  sd_job_start(job, workspace);
}

/**
 * @param {Call} call
 * @param {number} job
 */
export function endJob(call, job) {
  if (sd_job_get(job, SD_FAULT)) throw faultOf(call, job);
}

/** @param {number} job */
function isShortPhase(job) {
  return sd_job_get(job, SD_PHASE_STEPS) <= INLINE_STEPS;
}

/**
 * Begins the present phase, and finishes it too if it is short. Its length is only an estimate.
 * @param {Call} call
 * @param {number} job
 */
export function finishesAtOnce({ memory: { context } }, job) {
  sd_context_reset(context);
  for (let steps = isShortPhase(job) ? 2 * INLINE_STEPS : 0; steps > 0; steps--) {
    if (!sd_job_step(job, context)) return true;
  }
  return false;
}

/**
 * Contexts for the present phase beyond the call's own, as many as are useful and fit.
 * @param {Store} store their owner
 * @param {number} job
 */
export function spareContexts(store, job) {
  const wanted = Math.min(threadCount(), sd_job_get(job, SD_TASKS)) - 1;
  const bytes = sd_job_get(job, SD_CONTEXT_BYTES);
  const contexts = [];
  for (let context; contexts.length < wanted && (context = allocateSpare(bytes)); contexts.push(context)) {
    store.blocks.push(context, bytes);
    sd_context_reset(context);
  }
  return contexts;
}

/**
 * Steps the call's context to the end of the phase.
 * @param {Call} call
 * @param {number} job
 * @param {boolean} reports
 * @param {() => void} [meanwhile] done now and then
 */
export function runContext(call, job, reports, meanwhile) {
  const { context } = call.memory;
  sd_context_reset(context);
  for (let steps = 1; sd_job_step(job, context); steps++) {
    if (steps % REPORT_STEPS) continue;
    if (reports) call.progress.report(sd_job_get(job, SD_PROGRESS));
    call.checkAbort();
    meanwhile?.();
  }
}

/**
 * Runs a job that makes one pass over an input, as part of reading it.
 * @param {Call} call
 * @param {number} job
 */
export function runHere(call, job) {
  startJob(call, job);
  do runContext(call, job, false);
  while (sd_job_advance(job));
  endJob(call, job);
}

/**
 * Runs the present phase to its end, with the help of any idle workers where this thread may wait.
 * @param {Call} call
 * @param {number} job
 */
export function runPhaseBlocking(call, job) {
  if (!canWait || call.inputs.streaming || isShortPhase(job) || sd_job_get(job, SD_TASKS) < 2) {
    runContext(call, job, true);
    return;
  }
  const store = new Store();
  const contexts = spareContexts(store, job);
  /** @type {import('./pool.js').Member[]} */
  const helpers = [];
  const recruit = () => {
    if (contexts.length) startWorker();
    for (const worker of idleWorkers()) {
      if (contexts.length && worker.offer(job, contexts[contexts.length - 1])) {
        contexts.pop();
        helpers.push(worker);
      }
    }
  };
  let lost;
  try {
    recruit();
    runContext(call, job, true, recruit);
  } catch (error) {
    for (const helper of helpers) helper.pause();
    throw error;
  } finally {
    lost = helpers.filter((helper) => !helper.join());
    store.release();
    // An async call may have begun meanwhile, and found no worker free.
    listener.onChange();
  }
  if (lost.length) throw workerLost(call);
}

/**
 * @param {Call} call
 * @param {unknown} [cause]
 */
export function workerLost(call, cause) {
  return new Error(`${call.verb}: a worker thread stopped before its work was done`, { cause });
}
