// What the runtime needs of Node. host/browser.js has the same for every other place.
import { Buffer } from 'node:buffer';
import modules from 'node:module';
import { execPath, hrtime } from 'node:process';
import { clearInterval, setImmediate, setInterval } from 'node:timers';
import { workerText } from '#embedded';

/** @import { Thread, WorkerSetup } from '../runtime/protocol.js' */

// Loading node:worker_threads takes as long as all the rest of the import, so it waits until needed.
// webpack removes a call of createRequire that it recognises and cannot follow.
const { createRequire } = modules;
const load = createRequire(execPath);

export const hasThreads = /** @type {boolean} */ (true);
/** Whether this thread may block in Atomics.wait. */
export const canWait = /** @type {boolean} */ (true);

/** Where in a cache line a large ArrayBuffer begins: glibc puts a header before it. */
export const BUFFER_SKEW = /** @type {number} */ (16);

export function cores() {
  return /** @type {typeof import('node:os')} */ (load('node:os')).availableParallelism();
}

/** Milliseconds. */
export function now() {
  const [seconds, nanoseconds] = hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}

/**
 * @param {string} text as the build embeds it
 * @returns {Uint8Array<ArrayBuffer>}
 */
export function decode(text) {
  return Buffer.from(text, 'base64');
}

/**
 * @param {Uint8Array} from
 * @param {Uint8Array} to of the same length
 */
export function copyBytes(from, to) {
  // This is memcpy, where `set` moves shared memory a word at a time.
  if (from.length >= 1024) Buffer.prototype.fill.call(to, from);
  else to.set(from);
}

/**
 * Runs a task once the event loop has turned.
 * @param {() => void} task
 */
export function defer(task) {
  setImmediate(task);
}

/**
 * Runs a task again and again, and returns what stops it.
 * @param {() => void} task
 * @param {number} ms
 */
export function repeat(task, ms) {
  const timer = setInterval(task, ms);
  return () => clearInterval(timer);
}

/**
 * @param {WorkerSetup} setup
 * @param {() => void} onMessage
 * @param {(cause: unknown) => void} onEnd
 * @returns {Thread}
 */
export function spawn(setup, onMessage, onEnd) {
  const { Worker } = /** @type {typeof import('node:worker_threads')} */ (load('node:worker_threads'));
  // The parent's flags, such as --input-type or --import, are not for this script.
  const worker = new Worker(workerText, { eval: true, workerData: setup, execArgv: [], env: {} });
  /** @type {unknown} */
  let cause;
  worker.on('message', onMessage);
  worker.on('error', (error) => (cause = error));
  worker.on('exit', () => onEnd(cause));
  worker.unref();
  return {
    send: (module) => worker.postMessage(module),
    keepAlive: (busy) => (busy ? worker.ref() : worker.unref()),
    terminate: () => void worker.terminate(),
  };
}
