// What the two sides of the race have in common: their inputs, and how they are timed.
import { PIXELS } from '../data.js';

/**
 * @import { Digits, Matrix } from '../data.js'
 * @typedef {'knn' | 'cdist' | 'scatter'} Workload the name of a file in both plain/ and segdist/
 * @typedef {Digits & { queries: Matrix }} Inputs
 * @typedef {Omit<Inputs, 'images'> & { images: import('segdist').Resident }} UploadedInputs
 * @typedef {(fraction: number) => void} OnProgress
 * @typedef {{ signal: AbortSignal, onProgress: OnProgress }} Control
 * @typedef {{ ms: number, result: ArrayLike<number> }} Timing
 */

const QUERIES = 100;
/** Short jobs repeat for this long, so that neither side is timed before it is warm. */
const MEASURING_MS = 500;

/**
 * @param {Digits} digits
 * @returns {Inputs}
 */
export function inputsFrom(digits) {
  const data = new Float32Array(QUERIES * PIXELS);
  for (let query = 0; query < QUERIES; query++) {
    const from = Math.floor((query * digits.labels.length) / QUERIES) * PIXELS;
    data.set(digits.images.data.subarray(from, from + PIXELS), query * PIXELS);
  }
  return { ...digits, queries: { data, shape: [QUERIES, PIXELS] } };
}

/**
 * @param {() => ArrayLike<number> | Promise<ArrayLike<number>>} job
 * @returns {Promise<Timing>}
 */
export async function bestTime(job) {
  const deadline = performance.now() + MEASURING_MS;
  for (let ms = Infinity; ;) {
    const start = performance.now();
    const result = await job();
    ms = Math.min(ms, performance.now() - start);
    if (performance.now() > deadline) return { ms, result };
  }
}
