// The digits of the `mnist` package.
import { PIXELS } from '../../src/data.js';
import { readFrom } from './packages.js';

/** Every digit's pixels, then every digit's label, one byte each. */
export function packDigits() {
  const byLabel = Array.from({ length: 10 }, (_, label) => {
    /** @type {number[]} */
    const ink = JSON.parse(readFrom('mnist', `src/digits/${label}.json`)).data;
    return new Uint8Array(ink.map((value) => Math.round(value * 255)));
  });
  const labels = byLabel.map((pixels, label) => Buffer.alloc(pixels.length / PIXELS, label));
  return Buffer.concat([...byLabel, ...labels]);
}
