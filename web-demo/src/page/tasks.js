// Running, pacing and stopping the views' asynchronous work.
import { fill } from './dom.js';

/**
 * Gives a function that stops the task's last run and starts another. Failures show on the page.
 * @param {(signal: AbortSignal) => Promise<void>} task
 * @param {AbortSignal} [parent] stops every run
 */
export function restartable(task, parent) {
  let controller = new AbortController();
  const stop = () => controller.abort();
  parent?.addEventListener('abort', stop);
  const restart = () => {
    stop();
    const { signal } = (controller = new AbortController());
    fill('failure');
    task(signal).catch((error) => {
      if (signal.aborted) return;
      fill('failure', String(error));
      console.error(error);
    });
  };
  return Object.assign(restart, { stop });
}

/** @param {AbortSignal} signal */
export async function nextFrame(signal) {
  await new Promise(requestAnimationFrame);
  signal.throwIfAborted();
}

/**
 * @param {number} ms
 * @param {AbortSignal} signal
 */
export async function sleep(ms, signal) {
  await new Promise((resolve) => setTimeout(resolve, ms));
  signal.throwIfAborted();
}
