// Telling the visitor what went wrong, with a way to try again.
import { element, fill } from './dom.js';

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function showFailure(error, retry) {
  console.error(error);
  const message = error instanceof Error ? error.message : String(error);
  fill('failure', message, element('button', { onclick: retry }, 'Try again'));
}

export function clearFailure() {
  fill('failure');
}

/**
 * Puts a failed download in plain words.
 * @template T
 * @param {string} what
 * @param {Promise<T>} download
 */
export function downloading(what, download) {
  return download.catch((cause) => {
    throw new Error(`${what} could not be downloaded. Check your connection.`, { cause });
  });
}
