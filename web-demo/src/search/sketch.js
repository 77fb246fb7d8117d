// A drawing: strokes in a 100 × 100 square, and how they become an image like MNIST's.
import { PIXELS, SIDE } from '../data.js';
import { contextOf, element } from '../page/dom.js';

/** @typedef {{ x: number, y: number }} Point */

export const EXTENT = 100;
/** MNIST scales each digit into a box of this many pixels, then centres its mass. */
const BOX = 20;
const PEN_PIXELS = 2.4;
/** Keeps a dot or a short dash from being blown up to the whole box. */
const SMALLEST_SPAN = 30;

export class Sketch {
  /** @type {Point[][]} */
  strokes = [];
  /** Rises with every change. */
  version = 0;

  clear() {
    this.strokes = [];
    this.version++;
  }

  /** @param {Point} point */
  beginStroke(point) {
    // Some browsers paint nothing for a stroke of no length.
    this.strokes.push([{ x: point.x + 0.1, y: point.y }]);
    this.extendStroke(point);
  }

  /** @param {Point} point */
  extendStroke(point) {
    this.strokes.at(-1)?.push(point);
    this.version++;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} lineWidth
   */
  paint(context, lineWidth) {
    Object.assign(context, { lineWidth, lineCap: 'round', lineJoin: 'round' });
    for (const stroke of this.strokes) {
      context.beginPath();
      for (const { x, y } of stroke) context.lineTo(x, y);
      context.stroke();
    }
  }

  /** Undefined for an empty sketch. */
  toImage() {
    const points = this.strokes.flat();
    if (!points.length) return undefined;
    const [across, down] = [points.map(({ x }) => x), points.map(({ y }) => y)].map(range);
    const scale = (BOX - PEN_PIXELS) / Math.max(across.span, down.span, SMALLEST_SPAN);
    const mass = centreOfMass(this.#rasterize(scale, { x: across.middle, y: down.middle }));
    return this.#rasterize(scale, { x: across.middle + mass.x / scale, y: down.middle + mass.y / scale });
  }

  /**
   * @param {number} scale
   * @param {Point} centre
   */
  #rasterize(scale, centre) {
    const context = contextOf(element('canvas', { width: SIDE, height: SIDE }));
    context.translate(SIDE / 2, SIDE / 2);
    context.scale(scale, scale);
    context.translate(-centre.x, -centre.y);
    this.paint(context, PEN_PIXELS / scale);
    const { data } = context.getImageData(0, 0, SIDE, SIDE);
    return Float32Array.from({ length: PIXELS }, (_, i) => data[4 * i + 3]);
  }
}

/** @param {number[]} values */
function range(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { span: high - low, middle: (low + high) / 2 };
}

/**
 * In pixels from where MNIST puts it: on pixel (14, 14).
 * @param {Float32Array} image
 */
function centreOfMass(image) {
  let [x, y, total] = [0, 0, 0];
  image.forEach((ink, i) => {
    x += ink * (i % SIDE);
    y += ink * Math.floor(i / SIDE);
    total += ink;
  });
  return { x: x / total - SIDE / 2, y: y / total - SIDE / 2 };
}
