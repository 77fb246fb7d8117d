// How a call in flight treats the rest of the program.
import { setTimeout as sleep } from 'node:timers/promises';

/** @typedef {(control?: object) => Promise<unknown>} Call */

/**
 * How long the call holds the thread to read its inputs, and the longest gap after that between turns of a 1 ms timer.
 * @param {Call} call
 */
export async function watchEventLoop(call) {
  let progress = 0;
  const start = performance.now();
  const pending = call({ onProgress: (/** @type {number} */ fraction) => (progress = fraction) });
  let last = performance.now();
  const readMs = last - start;
  let stallMs = 0;
  const turn = () => {
    const now = performance.now();
    stallMs = Math.max(stallMs, now - last);
    last = now;
  };
  const timer = setInterval(turn, 1);
  await pending.finally(() => clearInterval(timer));
  turn();
  if (progress !== 1) throw new Error(`progress ended at ${progress}, but should reach 1`);
  return { readMs, stallMs, totalMs: last - start };
}

/**
 * From an abort to the rejection; undefined if the call was over before it.
 * @param {Call} call
 * @param {number} afterMs
 */
export async function abortLatency(call, afterMs) {
  const controller = new AbortController();
  const rejectedAt = call({ signal: controller.signal }).then(
    () => undefined,
    (reason) => {
      if (reason !== controller.signal.reason) throw reason;
      return performance.now();
    },
  );
  await Promise.race([sleep(afterMs), rejectedAt]);
  const abortedAt = performance.now();
  controller.abort();
  const end = await rejectedAt;
  return end && end - abortedAt;
}
