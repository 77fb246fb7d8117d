/**
 * Puts each label above its point, or else below, and leaves out one that would cover an earlier one.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number[]} positionOf
 * @param {{ width: number, height: number, offset: number }} label its room, and its distance from the point
 */
export function placeLabels(items, positionOf, { width, height, offset }) {
  /** @type {{ item: T, x: number, y: number, dy: number }[]} */
  const placed = [];
  for (const item of items) {
    const [x, y] = positionOf(item);
    const dy = [-offset, offset].find((shift) =>
      placed.every((other) => Math.abs(other.x - x) > width || Math.abs(other.y - y - shift) > height),
    );
    if (dy) placed.push({ item, x, y: y + dy, dy });
  }
  return placed;
}
