// DBSCAN on the globe: one `radius` call finds every neighbourhood, and a flood fill joins them.
import { radius } from 'segdist';

const NOISE = -1;
const EARTH_KM = 6371;

/**
 * The cluster of each point, or NOISE.
 * @param {number[][]} points latitude and longitude, in radians
 * @param {number} reach an angle
 * @param {number} minPoints how many within reach, itself included, make a point a core point
 */
async function dbscan(points, reach, minPoints) {
  const { offsets, indices } = await radius(points, points, reach, { metric: 'haversine' });
  /** @param {number} point */
  const around = (point) => indices.data.subarray(offsets.data[point], offsets.data[point + 1]);
  const labels = new Int32Array(points.length).fill(NOISE);
  for (let seed = 0, cluster = 0; seed < points.length; seed++) {
    if (labels[seed] !== NOISE || around(seed).length < minPoints) continue;
    labels[seed] = cluster;
    const cores = [seed];
    for (const core of cores) {
      for (const point of around(core)) {
        if (labels[point] !== NOISE) continue;
        labels[point] = cluster;
        if (around(point).length >= minPoints) cores.push(point);
      }
    }
    cluster++;
  }
  return labels;
}

const cities = {
  Amsterdam: [52.37, 4.9],
  Brussels: [50.85, 4.35],
  Cologne: [50.94, 6.96],
  Frankfurt: [50.11, 8.68],
  Kobe: [34.69, 135.2],
  Kyoto: [35.01, 135.77],
  Lima: [-12.05, -77.04],
  Osaka: [34.69, 135.5],
  Reykjavik: [64.15, -21.94],
};
const radians = Object.values(cities).map((place) => place.map((degrees) => (degrees * Math.PI) / 180));
const labels = await dbscan(radians, 200 / EARTH_KM, 3);

/** @type {Record<string, string[]>} */
export const found = {};
Object.keys(cities).forEach((city, i) => {
  (found[labels[i] === NOISE ? 'noise' : `cluster ${labels[i]}`] ??= []).push(city);
});
console.log(found);
