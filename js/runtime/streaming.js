// How long an async call may stream JS arrays, which holds the calling thread.
import { now } from '#host';
import { stopwatch } from '../engine/streams.js';
import { sd_job_get, sd_job_step, SD_PROGRESS } from '../wasm/core.js';
import { available } from './heap.js';

/** @import { Call } from './call.js' */

/** A call may always take this long, which leaves the rest of a 16 ms frame for copying its inputs in. */
const ALWAYS_MS = 10;
/** Or as long as this many copies of its inputs would, of which the last may be a real one. */
const COPIES = 3;
const FASTEST_BYTES_PER_MS = 5e6;
/** A block is copied into the cache. A whole input takes at least this much longer, as it goes to new pages. */
const WHOLE_OVER_BLOCKS = 2;

/**
 * How long a copy would take, in ms. On a slow or busy machine it is as slow as the job is.
 * @param {number} bytes
 */
function copyTime(bytes) {
  const measured = stopwatch.bytes && (WHOLE_OVER_BLOCKS * stopwatch.ms) / stopwatch.bytes;
  return bytes * Math.max(measured, 1 / FASTEST_BYTES_PER_MS);
}

/**
 * Whether to stop streaming and copy the inputs in.
 * @param {number} elapsed in ms
 * @param {number} fraction of the job that is done
 * @param {number} bytes of the streams
 */
function isOverdue(elapsed, fraction, bytes) {
  const copy = copyTime(bytes);
  // A job that has outrun its own estimate may have any amount left.
  const remaining = fraction < 1 ? (elapsed * (1 - fraction)) / fraction : elapsed - COPIES * copy;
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
  try {
    while (sd_job_step(job, memory.context)) {
      const fraction = sd_job_get(job, SD_PROGRESS);
      progress.report(fraction);
      call.checkAbort();
      const elapsed = now() - began;
      stopwatch.running = elapsed > ALWAYS_MS / 2;
      if (elapsed > ALWAYS_MS && isOverdue(elapsed, fraction, inputs.streamedBytes)) inputs.detach();
      if (!inputs.streaming) return false;
    }
    return true;
  } finally {
    stopwatch.running = false;
    stopwatch.ms = stopwatch.bytes = 0;
  }
}
