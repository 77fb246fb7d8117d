// Running a job on the calling thread, from its start to its end.
import { canWait } from '#host';
import { FAULT, LANE_BYTES, PHASE_STEPS, PROGRESS, TASKS, WORKSPACE_BYTES } from './abi.js';
import { wasm } from './engine.js';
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
  const workspaceBytes = wasm.sd_job_get(job, WORKSPACE_BYTES);
  const workspace = call.temporary(workspaceBytes);
  const laneBytes = wasm.sd_job_get(job, LANE_BYTES);
  if (laneBytes > call.laneBytes) {
    call.lane = call.temporary(laneBytes);
    call.laneBytes = laneBytes;
  }
  call.commit();
  wasm.sd_job_start(job, workspace);
}

/**
 * @param {Call} call
 * @param {number} job
 */
export function endJob(call, job) {
  if (wasm.sd_job_get(job, FAULT)) throw faultOf(call, job);
}

/** @param {number} job */
function isShortPhase(job) {
  return wasm.sd_job_get(job, PHASE_STEPS) <= INLINE_STEPS;
}

/**
 * Begins the present phase, and finishes it too if it is short. Its length is only an estimate.
 * @param {Call} call
 * @param {number} job
 */
export function finishesAtOnce({ lane }, job) {
  wasm.sd_lane_reset(lane);
  for (let steps = isShortPhase(job) ? 2 * INLINE_STEPS : 0; steps > 0; steps--) {
    if (!wasm.sd_job_step(job, lane)) return true;
  }
  return false;
}

/**
 * Lanes for the present phase beyond the call's own, as many as are useful and fit.
 * @param {Store} store their owner
 * @param {number} job
 */
export function spareLanes(store, job) {
  const wanted = Math.min(threadCount(), wasm.sd_job_get(job, TASKS)) - 1;
  const bytes = wasm.sd_job_get(job, LANE_BYTES);
  const lanes = [];
  for (let lane; lanes.length < wanted && (lane = allocateSpare(bytes)); lanes.push(lane)) {
    store.blocks.push(lane, bytes);
    wasm.sd_lane_reset(lane);
  }
  return lanes;
}

/**
 * Steps the call's lane to the end of the phase.
 * @param {Call} call
 * @param {number} job
 * @param {boolean} reports
 * @param {() => void} [meanwhile] done now and then
 */
export function runLane(call, job, reports, meanwhile) {
  const { lane } = call;
  wasm.sd_lane_reset(lane);
  for (let steps = 1; wasm.sd_job_step(job, lane); steps++) {
    if (steps % REPORT_STEPS) continue;
    if (reports) call.report(wasm.sd_job_get(job, PROGRESS));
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
  do runLane(call, job, false);
  while (wasm.sd_job_advance(job));
  endJob(call, job);
}

/**
 * Runs the present phase to its end, with the help of any idle workers where this thread may wait.
 * @param {Call} call
 * @param {number} job
 */
export function runPhaseBlocking(call, job) {
  if (!canWait || call.streaming || isShortPhase(job) || wasm.sd_job_get(job, TASKS) < 2) {
    runLane(call, job, true);
    return;
  }
  const store = new Store();
  const lanes = spareLanes(store, job);
  /** @type {import('./pool.js').Member[]} */
  const helpers = [];
  const recruit = () => {
    if (lanes.length) startWorker();
    for (const worker of idleWorkers()) {
      if (lanes.length && worker.offer(job, lanes[lanes.length - 1])) {
        lanes.pop();
        helpers.push(worker);
      }
    }
  };
  let lost;
  try {
    recruit();
    runLane(call, job, true, recruit);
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
