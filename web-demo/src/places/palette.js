/** @typedef {(city: number) => number[]} Palette a city's red, green and blue */

const GREY = [100, 116, 139];
const COLORS = [
  [94, 234, 212],
  [253, 186, 116],
  [180, 165, 252],
  [249, 168, 212],
  [190, 242, 100],
  [96, 165, 250],
  [253, 224, 71],
  [248, 113, 113],
  [74, 222, 128],
  [232, 121, 249],
  [125, 211, 252],
];

/** @type {Palette} */
export const unclustered = () => GREY;

/**
 * Colours go round by size, so that the largest clusters all differ.
 * @param {Int32Array} labels
 * @param {number[][]} clusters each starting with its label, the largest first
 * @returns {Palette}
 */
export function paletteOf(labels, clusters) {
  const colors = new Map(clusters.map(([label], rank) => [label, COLORS[rank % COLORS.length]]));
  return (city) => colors.get(labels[city]) ?? GREY;
}
