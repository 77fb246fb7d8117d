// DBSCAN on the globe: one `radius` call finds every neighbourhood, and a flood fill joins them.
import { radius } from 'segdist';

const NOISE = -1;

/**
 * The cluster of each place, or NOISE.
 * @param {number[][]} places latitude and longitude, in degrees
 * @param {number} km how far a place reaches
 * @param {number} minPoints how many within reach, itself included, make a place a core point
 */
async function dbscan(places, km, minPoints) {
  const { offsets, indices } = await radius(places, places, km, {
    metric: 'haversine',
    degrees: 'lat,lng',
    unit: 'km',
  });
  /** @param {number} place */
  const around = (place) => indices.data.subarray(offsets.data[place], offsets.data[place + 1]);
  const labels = new Int32Array(places.length).fill(NOISE);
  for (let seed = 0, cluster = 0; seed < places.length; seed++) {
    if (labels[seed] !== NOISE || around(seed).length < minPoints) continue;
    labels[seed] = cluster;
    const cores = [seed];
    for (const core of cores) {
      for (const place of around(core)) {
        if (labels[place] !== NOISE) continue;
        labels[place] = cluster;
        if (around(place).length >= minPoints) cores.push(place);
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
const labels = await dbscan(Object.values(cities), 200, 3);

/** @type {Record<string, string[]>} */
export const found = {};
Object.keys(cities).forEach((city, i) => {
  (found[labels[i] === NOISE ? 'noise' : `cluster ${labels[i]}`] ??= []).push(city);
});
console.log(found);
