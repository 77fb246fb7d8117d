// The canvas that the visitor draws on, by pointer or by keyboard.
import { arrowOf } from '../page/arrows.js';
import { contextOf, themeColor } from '../page/dom.js';
import { EXTENT } from './sketch.js';

/** @import { Point, Sketch } from './sketch.js' */

const PEN_WIDTH = 7;
const PEN_START = { x: EXTENT / 2, y: EXTENT / 5 };
const KEY_STEP = 6;

/** @param {number} value */
const clamp = (value) => Math.min(EXTENT, Math.max(0, value));

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Sketch} sketch
 * @param {() => void} beforeStroke
 */
export function attachPad(canvas, sketch, beforeStroke) {
  /** Where the keyboard draws next. */
  let pen = PEN_START;
  /** The one pointer that is drawing. @type {number | undefined} */
  let pointer;

  /** @param {PointerEvent} event */
  const pointOf = ({ offsetX, offsetY }) => ({
    x: clamp((EXTENT * offsetX) / canvas.clientWidth),
    y: clamp((EXTENT * offsetY) / canvas.clientHeight),
  });
  canvas.onpointerdown = (event) => {
    if (event.button !== 0 || pointer !== undefined) return;
    pointer = event.pointerId;
    canvas.setPointerCapture(pointer);
    beforeStroke();
    sketch.beginStroke(pointOf(event));
  };
  canvas.onpointermove = (event) => {
    if (event.pointerId === pointer) sketch.extendStroke(pointOf(event));
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (event.pointerId === pointer) pointer = undefined;
  };
  canvas.onkeydown = (event) => {
    const arrow = arrowOf(event);
    if (!arrow) return;
    event.preventDefault();
    beforeStroke();
    const from = pen;
    pen = { x: clamp(from.x + KEY_STEP * arrow.x), y: clamp(from.y + KEY_STEP * arrow.y) };
    if (event.shiftKey) return;
    sketch.beginStroke(from);
    sketch.extendStroke(pen);
  };

  const context = contextOf(canvas);
  context.scale(canvas.width / EXTENT, canvas.height / EXTENT);
  context.strokeStyle = themeColor('text');
  context.fillStyle = themeColor('accent');
  return {
    clear() {
      sketch.clear();
      pen = PEN_START;
    },
    paint() {
      context.clearRect(0, 0, EXTENT, EXTENT);
      sketch.paint(context, PEN_WIDTH);
      canvas.classList.toggle('empty', sketch.strokes.length === 0);
      if (!canvas.matches(':focus-visible')) return;
      context.beginPath();
      context.arc(pen.x, pen.y, PEN_WIDTH / 3, 0, 2 * Math.PI);
      context.fill();
    },
  };
}
