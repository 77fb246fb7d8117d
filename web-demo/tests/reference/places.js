// What the Places view should find, worked out without segdist.
import { packWorld } from '../../scripts/data/world.js';

export const world = packWorld();
const EARTH_RADIUS_KM = 6371.0088;
const MIN_POINTS = 10;

/** @param {number[]} place longitude and latitude, in degrees */
function onUnitSphere(place) {
  const [east, north] = place.map((degrees) => (degrees * Math.PI) / 180);
  return { x: Math.cos(north) * Math.cos(east), y: Math.cos(north) * Math.sin(east), z: Math.sin(north) };
}

const points = world.names.map((_, city) => onUnitSphere(world.coordinates.slice(2 * city, 2 * city + 2)));

/**
 * Every city, nearest first.
 * @param {number[]} place
 */
export function citiesFrom(place) {
  const from = onUnitSphere(place);
  return points
    .map(({ x, y, z }, city) => ({
      name: world.names[city],
      km: 2 * EARTH_RADIUS_KM * Math.asin(Math.hypot(x - from.x, y - from.y, z - from.z) / 2),
    }))
    .sort((a, b) => a.km - b.km);
}

/**
 * Each city's neighbours, itself included, by a sweep from south to north.
 * @param {number} km
 */
function neighbourhoods(km) {
  const chord = 2 * Math.sin(km / EARTH_RADIUS_KM / 2);
  const order = points.map((_, city) => city).sort((a, b) => points[a].z - points[b].z);
  const [x, y, z] = /** @type {const} */ (['x', 'y', 'z']).map((axis) =>
    Float64Array.from(order, (city) => points[city][axis]),
  );
  const around = points.map((_, city) => [city]);
  for (let a = 0; a < order.length; a++) {
    for (let b = a + 1; b < order.length && z[b] - z[a] <= chord; b++) {
      if ((x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2 + (z[a] - z[b]) ** 2 > chord ** 2) continue;
      around[order[a]].push(order[b]);
      around[order[b]].push(order[a]);
    }
  }
  return around;
}

/**
 * DBSCAN by flood fill. A cluster's label is its first core city, and -1 is noise.
 * @param {number} km
 */
export function plainDbscan(km) {
  const around = neighbourhoods(km);
  const isCore = around.map(({ length }) => length >= MIN_POINTS);
  const labels = around.map(() => -1);
  let clusters = 0;
  for (const seed of labels.keys()) {
    if (!isCore[seed] || labels[seed] !== -1) continue;
    clusters++;
    const cores = [seed];
    for (const core of cores) {
      for (const city of around[core].filter((other) => labels[other] === -1)) {
        labels[city] = seed;
        if (isCore[city]) cores.push(city);
      }
    }
  }
  return { around, isCore, labels, clusters, noise: labels.filter((label) => label === -1).length };
}
