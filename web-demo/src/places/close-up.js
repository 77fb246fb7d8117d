// The cities within the radius, on a round map whose edge is that radius.
import { geoAzimuthalEquidistant } from 'd3-geo';
import { byId, contextOf, themeColor } from '../page/dom.js';
import { placeLabels } from '../page/labels.js';
import { toDegrees } from './world-map.js';

/** @import { Place } from './world-map.js' */

const CITIES_NAMED = 6;
const LABEL = { width: 190, height: 30, offset: 20 };
/** A name farther out than this share of the radius would cross the edge. */
const NAMED_WITHIN = 0.7;

/**
 * @param {import('../data.js').World} world
 * @param {import('./palette.js').Palette} colorOf
 * @param {{ place: Place, km: number, cities: Int32Array }} found
 */
export function drawCloseUp({ names, coordinates }, colorOf, { place, km, cities }) {
  const canvas = byId('close-up', HTMLCanvasElement);
  const context = contextOf(canvas);
  const half = canvas.width / 2;
  const projection = geoAzimuthalEquidistant()
    .rotate([-place[0], -place[1]])
    .scale(half / ((toDegrees(km) * Math.PI) / 180))
    .translate([half, half]);
  // In order of index, which is of population.
  const dots = Array.from(cities.toSorted(), (city) => ({
    city,
    at: /** @type {[number, number]} */ (projection([coordinates[2 * city], coordinates[2 * city + 1]])),
  }));

  context.clearRect(0, 0, canvas.width, canvas.height);
  const size = Math.min(8, Math.max(2, 160 / Math.sqrt(dots.length)));
  for (const { city, at } of dots) {
    context.fillStyle = `rgb(${colorOf(city)})`;
    context.fillRect(at[0] - size / 2, at[1] - size / 2, size, size);
  }

  context.font = 'bold 22px system-ui, sans-serif';
  context.textAlign = 'center';
  context.textBaseline = 'middle';
  context.lineJoin = 'round';
  context.lineWidth = 6;
  context.strokeStyle = themeColor('page');
  context.fillStyle = themeColor('text');
  const named = dots
    .filter(({ at: [x, y] }) => Math.hypot(x - half, y - half) < NAMED_WITHIN * half)
    .slice(0, CITIES_NAMED);
  for (const { item, x, y, dy } of placeLabels(named, ({ at }) => at, LABEL)) {
    context.strokeText(names[item.city], x, y, LABEL.width);
    context.fillText(names[item.city], x, y, LABEL.width);
    context.beginPath();
    context.arc(x, y - dy, 5, 0, 2 * Math.PI);
    context.stroke();
    context.fill();
  }
}
