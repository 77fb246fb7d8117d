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

/** A worker runs little JS, and would by default reserve hundreds of megabytes for its code. */
const WORKER_LIMITS = { codeRangeSizeMb: 16 };
const isDeno = 'Deno' in globalThis;

export const hasThreads = /** @type {boolean} */ (true);
/** Whether this thread may block in Atomics.wait. */
export const canWait = /** @type {boolean} */ (true);

/** Where in a cache line a large ArrayBuffer begins: glibc puts a header before it. */
export const BUFFER_SKEW = /** @type {number} */ (16);

export function cores() {
  return /** @type {typeof import('node:os')} */ (load('node:os')).availableParallelism();
}

/** The limit that `ulimit -v` sets, in bytes. @type {number | undefined} */
let addressLimit;

/**
 * A number from one of Linux's files about this process, or undefined.
 * @param {string} file
 * @param {RegExp} pattern
 */
function fromProc(file, pattern) {
  try {
    const text = /** @type {typeof import('node:fs')} */ (load('node:fs')).readFileSync(
      `/proc/self/${file}`,
      'latin1',
    );
    return Number(pattern.exec(text)?.[1]) || undefined;
  } catch {
    return undefined;
  }
}

/** How many more bytes the process may map. The engine aborts where it cannot have its own. */
export function spareAddressSpace() {
  // Deno would ask the user for leave to read the file.
  addressLimit ??= (isDeno ? undefined : fromProc('limits', /address space +(\d+)/)) ?? Infinity;
  return addressLimit === Infinity
    ? Infinity
    : addressLimit - 1024 * (fromProc('status', /VmSize:\s+(\d+)/) ?? 0);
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
  // This is memcpy, where `set` moves shared memory a word at a time. Deno's goes byte by byte.
  if (from.length >= 1024 && !isDeno) Buffer.prototype.fill.call(to, from);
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
 * Waits for a promise that another call may settle.
 * @param {Promise<void>} promise
 */
export const inThisRequest = (promise) => promise;

/**
 * @param {WorkerSetup} setup
 * @param {() => void} onMessage
 * @param {(cause: unknown) => void} onEnd
 * @returns {Thread}
 */
export function spawn(setup, onMessage, onEnd) {
  const { Worker } = /** @type {typeof import('node:worker_threads')} */ (load('node:worker_threads'));
  // The parent's flags, such as --input-type or --import, are not for this script.
  const worker = new Worker(workerText, {
    eval: true,
    workerData: setup,
    execArgv: [],
    env: {},
    resourceLimits: WORKER_LIMITS,
  });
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
