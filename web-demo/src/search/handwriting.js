// Writes a digit on the sketch, stroke by stroke, as a hand would.
import { prefersStillness } from '../page/dom.js';
import { nextFrame } from '../page/tasks.js';

/** SVG paths for 0 to 9, in the sketch's square. */
export const HANDWRITING = [
  'M56 17C34 16 22 52 28 72C34 92 62 84 71 58C78 36 72 17 56 17',
  'M57 16C53 38 49 62 44 84',
  'M29 32C36 12 68 12 67 36C66 58 42 84 27 79C15 72 36 56 52 68C62 76 70 80 79 77',
  'M30 24C48 10 76 18 64 36C60 43 51 47 43 48C76 44 78 76 52 83C42 86 31 83 25 77',
  'M37 18C33 32 27 44 26 54C42 58 60 53 73 48M68 17C64 40 61 62 58 85',
  'M76 19C64 19 52 20 42 23L35 47C56 38 74 52 66 70C59 86 36 87 25 74',
  'M62 15C42 26 26 58 34 76C42 92 72 80 70 60C68 44 44 50 37 70',
  'M25 25C40 21 58 21 73 22C64 42 54 64 46 86',
  'M68 24C58 8 28 20 37 37C44 50 66 56 61 74C56 90 28 87 32 71C36 56 62 44 70 26',
  'M66 24C54 8 26 26 32 44C38 58 62 46 67 26C64 46 59 66 55 86',
];

/** In the sketch's units: between points, and per millisecond. */
const SPACING = 2;
const SPEED = 0.13;

/**
 * @param {import('./sketch.js').Sketch} sketch
 * @param {number} digit
 * @param {AbortSignal} signal
 */
export async function writeDigit(sketch, digit, signal) {
  sketch.clear();
  const path = document.createElementNS('http://www.w3.org/2000/svg', 'path');
  const animated = !prefersStillness();
  for (const stroke of HANDWRITING[digit].split(/(?=M)/)) {
    path.setAttribute('d', stroke);
    sketch.beginStroke(path.getPointAtLength(0));
    const start = performance.now();
    for (let along = SPACING; along < path.getTotalLength(); along += SPACING) {
      while (animated && along > SPEED * (performance.now() - start)) await nextFrame(signal);
      sketch.extendStroke(path.getPointAtLength(along));
    }
  }
}
