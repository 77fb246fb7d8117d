// The world map, in three layers: the land, a dot for each city, and the marker.
import { geoCircle, geoEqualEarth, geoPath } from 'd3-geo';
import { byId, contextOf } from '../page/dom.js';

/** @typedef {[longitude: number, latitude: number]} Place */

const WIDTH = 1200;
const HEIGHT = 530;
const KM_PER_DEGREE = 111.195;
/** Each arm of the marker's cross runs between these distances from its centre. */
const ARM = { from: 10, to: 30 };

/** The frame leaves out Antarctica. */
const projection = geoEqualEarth()
  .rotate([-11, 0])
  .scale(221)
  .translate([WIDTH / 2, 292]);
const path = geoPath(projection);

/** @param {number} km along the ground */
export const toDegrees = (km) => km / KM_PER_DEGREE;

/** @param {Place} place */
const project = (place) => /** @type {[number, number]} */ (projection(place));

/**
 * The place at a point of the map, if that is on the globe.
 * @param {number} across a fraction of the map's width
 * @param {number} down
 */
export function placeAt(across, down) {
  const [x, y] = [across * WIDTH, down * HEIGHT];
  const place = /** @type {Place} */ (projection.invert?.([x, y]));
  // Beyond the globe's outline, the inverse wraps round to the other side.
  const [backX, backY] = project(place);
  return Math.hypot(backX - x, backY - y) < 1 ? place : undefined;
}

/** @param {import('../data.js').World} world */
export function drawWorld({ land, coordinates }) {
  for (const layer of byId('world', HTMLElement).querySelectorAll('svg')) {
    layer.setAttribute('viewBox', `0 0 ${WIDTH} ${HEIGHT}`);
  }
  byId('continents', SVGPathElement).setAttribute('d', path(land) ?? '');
  const marker = byId('marker', SVGPathElement);
  const canvas = Object.assign(byId('cities', HTMLCanvasElement), { width: WIDTH, height: HEIGHT });
  const image = new ImageData(WIDTH, HEIGHT);
  const pixels = Int32Array.from({ length: coordinates.length / 2 }, (_, city) => {
    const [x, y] = project([coordinates[2 * city], coordinates[2 * city + 1]]).map(Math.floor);
    return x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT ? y * WIDTH + x : -1;
  });

  return {
    /** @param {import('./palette.js').Palette} colorOf */
    paintCities(colorOf) {
      // The largest cities come last, and so lie on top.
      for (let city = pixels.length - 1; city >= 0; city--) {
        if (pixels[city] < 0) continue;
        image.data.set(colorOf(city), 4 * pixels[city]);
        image.data[4 * pixels[city] + 3] = 255;
      }
      contextOf(canvas).putImageData(image, 0, 0);
    },
    /**
     * @param {Place} place
     * @param {number} km
     */
    mark(place, km) {
      const [x, y] = project(place);
      const arms = [-1, 1].map(
        (side) =>
          `M${x + side * ARM.from},${y}H${x + side * ARM.to}M${x},${y + side * ARM.from}V${y + side * ARM.to}`,
      );
      marker.setAttribute('d', path(geoCircle().center(place).radius(toDegrees(km))()) + arms.join(''));
    },
  };
}
