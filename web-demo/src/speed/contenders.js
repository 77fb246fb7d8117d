// The ways to run a workload. Each is timed with the digits already in its own memory.
import { configure, info, upload } from 'segdist';
import { counted } from '../page/format.js';
import { unlessAborted } from '../page/tasks.js';
import { run as cdist } from './segdist/cdist.js';
import { run as knn } from './segdist/knn.js';
import { run as scatter } from './segdist/scatter.js';
import { bestTime } from './workloads.js';

/**
 * @import { Control, Inputs, Timing, Workload } from './workloads.js'
 * @typedef {object} Contender
 * @property {string} name
 * @property {(workload: Workload, inputs: Inputs, control: Control) => Promise<Timing>} time
 */

/** Read before any contender lowers it. */
const ALL_THREADS = info().threads;

/** @type {Contender} */
const plainLoop = {
  name: 'Plain JS loop',
  async time(workload, inputs, { signal, onProgress }) {
    const worker = new Worker(new URL('./plain-worker.js', import.meta.url), { type: 'module' });
    try {
      const timing = new Promise((resolve, reject) => {
        worker.onerror = worker.onmessageerror = (/** @type {Event} */ cause) => {
          cause.preventDefault();
          reject(new Error('The plain loop could not run in its worker.', { cause }));
        };
        worker.onmessage = ({ data }) => (typeof data === 'number' ? onProgress(data) : resolve(data));
        worker.postMessage({ workload, inputs });
      });
      return await unlessAborted(timing, signal);
    } finally {
      worker.terminate();
    }
  },
};

/**
 * @param {number} threads
 * @returns {Contender}
 */
function segdistOn(threads) {
  return {
    name: `segdist, ${counted(threads, 'thread')}`,
    async time(workload, inputs, control) {
      const run = { knn, cdist, scatter }[workload];
      const images = await upload(inputs.images, { signal: control.signal });
      configure({ threads });
      try {
        return await bestTime(() => run({ ...inputs, images }, control));
      } finally {
        configure({ threads: ALL_THREADS });
        images.dispose();
      }
    },
  };
}

/** The plain loop, which the others are compared with, comes last. */
export const CONTENDERS = [...[...new Set([ALL_THREADS, 1])].map(segdistOn), plainLoop];
