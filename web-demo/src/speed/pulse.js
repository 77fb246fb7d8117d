// A wave drawn by the page's own thread: it would stutter if a computation held that thread.
import { contextOf, prefersStillness, themeColor } from '../page/dom.js';
import { nextFrame } from '../page/tasks.js';

const DOT_SPACING = 20;
const REPORT_MS = 500;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {(framesPerSecond: number) => void} onRate
 * @param {AbortSignal} signal
 */
export async function animatePulse(canvas, onRate, signal) {
  const { width, height } = canvas;
  const context = contextOf(canvas);
  context.fillStyle = themeColor('accent');
  for (let frames = 1, since = performance.now(); ; frames++) {
    await nextFrame(signal);
    const now = performance.now();
    const phase = prefersStillness() ? 0 : now / 300;
    context.clearRect(0, 0, width, height);
    for (let x = DOT_SPACING / 2; x < width; x += DOT_SPACING) {
      context.beginPath();
      context.arc(x, height * (0.5 + 0.38 * Math.sin(x / 90 - phase)), 4, 0, 2 * Math.PI);
      context.fill();
    }
    if (now - since < REPORT_MS) continue;
    onRate((1000 * frames) / (now - since));
    [frames, since] = [0, now];
  }
}
