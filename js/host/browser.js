// What the runtime needs of a browser, or of any host but Node. host/node.js describes each export.
import { alphabet, workerText } from '#embedded';

/** @import { Thread, WorkerSetup } from '../runtime/protocol.js' */

export const hasThreads = globalThis.crossOriginIsolated === true && typeof Worker === 'function';
export const canWait = 'WorkerGlobalScope' in globalThis;

export const BUFFER_SKEW = 0;

export function cores() {
  return navigator.hardwareConcurrency || 1;
}

export const spareAddressSpace = () => Infinity;

export function now() {
  return performance.now();
}

/** @param {string} text as scripts/package/embed.js spells it */
export function decode(text) {
  const moved = new Uint8Array(text.length);
  let back = 0;
  for (let i = 0; i < text.length; i++) {
    const digit = text.charCodeAt(i) - 35;
    moved[back++] = alphabet[digit < 90 ? digit : 90 * (digit - 89) + text.charCodeAt(++i) - 35];
  }
  // The numbers of locals are at the back.
  const bytes = new Uint8Array(back);
  for (let i = 0, front = 0; front < back; i++) {
    const byte = (bytes[i] = moved[front++]);
    if (byte >= 0x20 && byte <= 0x22 && front < back) bytes[++i] = moved[--back];
  }
  return bytes;
}

/**
 * @param {Uint8Array} from
 * @param {Uint8Array} to
 */
export function copyBytes(from, to) {
  to.set(from);
}

// Fake timers that a test installs later must not stop a call.
const { clearInterval, setInterval, setTimeout } = globalThis;

/** @param {() => void} task */
export function defer(task) {
  try {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      task();
    };
    port2.postMessage(0);
  } catch {
    // Timers are throttled in hidden tabs, but jsdom and edge runtimes have nothing else.
    setTimeout(task);
  }
}

/**
 * @param {() => void} task
 * @param {number} ms
 */
export function repeat(task, ms) {
  const timer = setInterval(task, ms);
  return () => clearInterval(timer);
}

const isWorkerd = 'WebSocketPair' in globalThis;

/**
 * In workerd, what follows a promise may belong to the request that settled it, and be dropped when
 * that one ends. So there a timer of this request looks for the outcome.
 * @param {Promise<void>} promise
 * @returns {Promise<void>}
 */
export function inThisRequest(promise) {
  if (!isWorkerd) return promise;
  let settled = false;
  promise.catch(() => {}).then(() => (settled = true));
  return new Promise((resolve) => {
    const stop = repeat(() => {
      if (!settled) return;
      stop();
      resolve(promise);
    }, 1);
  });
}

/** @type {string | undefined} */
let workerUrl;

/**
 * @param {WorkerSetup} setup
 * @param {() => void} onMessage
 * @param {(cause: unknown) => void} onEnd
 * @returns {Thread}
 */
export function spawn(setup, onMessage, onEnd) {
  workerUrl ??= URL.createObjectURL(new Blob([workerText], { type: 'text/javascript' }));
  const worker = new Worker(workerUrl);
  /** @param {unknown} [cause] */
  const terminate = (cause) => {
    worker.terminate();
    onEnd(cause);
  };
  worker.onmessage = ({ data: ended }) => (ended ? terminate() : onMessage());
  worker.onerror = (event) => {
    event.preventDefault();
    terminate(event.message);
  };
  worker.postMessage(setup);
  return { send: (module) => worker.postMessage(module), keepAlive() {}, terminate };
}
