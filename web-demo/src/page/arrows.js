/** @type {Record<string, { x: number, y: number } | undefined>} */
const ARROWS = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

/**
 * The direction on the screen of an arrow key. With Alt, Control or Meta, the key is the browser's shortcut.
 * @param {KeyboardEvent} event
 */
export function arrowOf({ key, altKey, ctrlKey, metaKey }) {
  return altKey || ctrlKey || metaKey ? undefined : ARROWS[key];
}
