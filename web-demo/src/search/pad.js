// The canvas that the visitor draws on, by pointer or by keyboard.
import { contextOf, themeColor } from '../page/dom.js';
import { EXTENT } from './sketch.js';

/** @import { Point, Sketch } from './sketch.js' */

const PEN_WIDTH = 7;
const KEY_STEP = 6;
/** @type {Record<string, Point | undefined>} */
const ARROWS = {
  ArrowLeft: { x: -KEY_STEP, y: 0 },
  ArrowRight: { x: KEY_STEP, y: 0 },
  ArrowUp: { x: 0, y: -KEY_STEP },
  ArrowDown: { x: 0, y: KEY_STEP },
};

/** @param {number} value */
const clamp = (value) => Math.min(EXTENT, Math.max(0, value));

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Sketch} sketch
 * @param {() => void} beforeStroke
 * @returns {() => void} paints the pad
 */
export function attachPad(canvas, sketch, beforeStroke) {
  let pen = { x: EXTENT / 2, y: EXTENT / 5 };

  /** @param {PointerEvent} event */
  const pointOf = ({ offsetX, offsetY }) => ({
    x: clamp((EXTENT * offsetX) / canvas.clientWidth),
    y: clamp((EXTENT * offsetY) / canvas.clientHeight),
  });
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    beforeStroke();
    sketch.beginStroke(pointOf(event));
  };
  canvas.onpointermove = (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) sketch.extendStroke(pointOf(event));
  };
  canvas.onkeydown = (event) => {
    const step = ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    beforeStroke();
    const from = pen;
    pen = { x: clamp(from.x + step.x), y: clamp(from.y + step.y) };
    if (event.shiftKey) return;
    sketch.beginStroke(from);
    sketch.extendStroke(pen);
  };

  const context = contextOf(canvas);
  context.scale(canvas.width / EXTENT, canvas.height / EXTENT);
  context.strokeStyle = themeColor('text');
  context.fillStyle = themeColor('accent');
  return () => {
    context.clearRect(0, 0, EXTENT, EXTENT);
    sketch.paint(context, PEN_WIDTH);
    if (!canvas.matches(':focus-visible')) return;
    context.beginPath();
    context.arc(pen.x, pen.y, PEN_WIDTH / 3, 0, 2 * Math.PI);
    context.fill();
  };
}
