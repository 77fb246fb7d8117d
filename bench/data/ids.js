// Seeded segment ids.
import { noise } from './random.js';

const RUN_LENGTH = 16;

/**
 * @param {{ data?: string, seed: number }} spec `data` names the distribution; those of values alone give uniform ids
 * @param {number} count
 * @param {number} size ids lie below this
 */
export function makeIds({ data, seed }, count, size) {
  const ids = new Int32Array(count);
  for (let i = 0; i < count; i++) {
    const unit = noise(seed + 2, data === 'clustered' ? Math.floor(i / RUN_LENGTH) : i);
    // Skewed ids follow Zipf's law.
    ids[i] = data === 'skewed' ? (size + 1) ** unit - 1 : unit * size;
  }
  return data === 'sorted' ? ids.sort() : ids;
}
