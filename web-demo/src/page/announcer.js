import { fill } from './dom.js';
import { restartable, sleep } from './tasks.js';

const REST_MS = 500;

/**
 * Gives a function that tells a screen reader a result, once the results have stopped changing.
 * @param {AbortSignal} leaving
 */
export function announcer(leaving) {
  let latest = '';
  const announceAfterRest = restartable(async (signal) => {
    await sleep(REST_MS, signal);
    fill('announcement', latest);
  }, leaving);
  return (/** @type {string} */ result) => {
    latest = result;
    announceAfterRest();
  };
}
