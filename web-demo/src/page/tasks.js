// Running, pacing and stopping the views' asynchronous work.
import { clearFailure, showFailure } from './failure.js';

/**
 * Gives a function that stops the task's last run and starts another. Failures show on the page.
 * A run waits until the one before has let go of its memory, and is skipped if it is stopped meanwhile.
 * @param {(signal: AbortSignal) => Promise<void>} task
 * @param {AbortSignal} [parent] stops every run
 * @param {{ onFailure?: () => void, retry?: () => void }} [recovery] a retry is a restart by default
 */
export function restartable(task, parent, { onFailure, retry } = {}) {
  let controller = new AbortController();
  let lastRun = Promise.resolve();
  const stop = () => controller.abort();
  parent?.addEventListener('abort', stop);
  const restart = () => {
    if (parent?.aborted) return;
    stop();
    const { signal } = (controller = new AbortController());
    clearFailure();
    lastRun = lastRun
      .then(() => (signal.aborted ? undefined : task(signal)))
      .catch((error) => {
        if (signal.aborted) return;
        onFailure?.();
        showFailure(error, retry ?? restart);
      });
  };
  return Object.assign(restart, { stop });
}

/**
 * Waits for a promise, but throws as soon as the signal is aborted.
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} signal
 */
export async function unlessAborted(promise, signal) {
  const settled = new AbortController();
  /** @type {Promise<never>} */
  const aborted = new Promise((_, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason), { signal: settled.signal });
  });
  return Promise.race([aborted, promise]).finally(() => settled.abort());
}

/** @param {AbortSignal} signal */
export function nextFrame(signal) {
  return unlessAborted(new Promise(requestAnimationFrame), signal);
}

/**
 * @param {number} ms
 * @param {AbortSignal} signal
 */
export function sleep(ms, signal) {
  return unlessAborted(new Promise((resolve) => setTimeout(resolve, ms)), signal);
}
