// How long an async call may stream JS arrays, which holds the calling thread.
import { now } from '#host';
import { sd_job_get, sd_job_step, SD_PROGRESS } from '../wasm/core.js';
import { available } from './heap.js';

/** @import { Call } from './call.js' */

/** A call may always take this long, which leaves the rest of a 16 ms frame for copying its inputs in. */
const ALWAYS_MS = 10;
/** Or as long as this many copies of its inputs would, of which the last may be a real one. */
const COPIES = 3;
const COPY_BYTES_PER_MS = 5e6;

/**
 * Whether to stop streaming and copy the inputs in.
 * @param {number} elapsed in ms
 * @param {number} fraction of the job that is done
 * @param {number} bytes of the streams
 */
function isOverdue(elapsed, fraction, bytes) {
  const copy = bytes / COPY_BYTES_PER_MS;
  const remaining = (elapsed * (1 - fraction)) / fraction;
  // Early estimates are rough, since the engine is still optimising the kernels.
  const hopeless = elapsed > copy && remaining > 2 * COPIES * copy;
  return (hopeless || elapsed > (COPIES - 1) * copy) && remaining > copy && 2 * bytes < available();
}

/**
 * Steps the present phase here. Says whether it is over; if not, the streams have been copied in.
 * @param {Call} call
 * @param {number} job
 */
export function streamsToEnd(call, job) {
  const { inputs, memory, progress } = call;
  const began = (call.streamingSince ??= now());
  while (sd_job_step(job, memory.context)) {
    const fraction = sd_job_get(job, SD_PROGRESS);
    progress.report(fraction);
    call.checkAbort();
    const elapsed = now() - began;
    if (elapsed > ALWAYS_MS && isOverdue(elapsed, fraction, inputs.streamedBytes)) inputs.detach();
    if (!inputs.streaming) return false;
  }
  return true;
}
