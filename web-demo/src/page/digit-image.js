import { PIXELS, SIDE } from '../data.js';
import { contextOf, element, themeColor } from './dom.js';

/**
 * Paints one row of a matrix of images, with its largest value at full strength.
 * @param {ArrayLike<number>} images
 * @param {number} row
 * @param {{ color: string, label: string }} look
 */
export function digitImage(images, row, { color, label }) {
  const ink = Array.from({ length: PIXELS }, (_, i) => images[row * PIXELS + i]);
  const strongest = Math.max(...ink);
  const mask = new ImageData(SIDE, SIDE);
  ink.forEach((value, i) => (mask.data[4 * i + 3] = (255 * value) / strongest));

  const canvas = element('canvas', { width: SIDE, height: SIDE, role: 'img', ariaLabel: label });
  const context = contextOf(canvas);
  context.putImageData(mask, 0, 0);
  context.globalCompositeOperation = 'source-in';
  context.fillStyle = themeColor(color);
  context.fillRect(0, 0, SIDE, SIDE);
  return canvas;
}
