// What the Graph view should list, worked out without segdist.
import { packNetwork } from '../../scripts/data/network.js';

const { airports, source, target, flights } = packNetwork();
const LISTED = 5;

/**
 * @param {string} code
 * @param {number} steps
 * @param {(arriving: number[]) => number} combine
 */
export function highestValues(code, steps, combine) {
  const departures = airports.map(() => 0);
  source.forEach((from, route) => (departures[from] += flights[route]));
  let values = airports.map((airport) => Number(airport.code === code));
  for (let step = 0; step < steps; step++) {
    /** @type {number[][]} */
    const arriving = airports.map(() => []);
    source.forEach((from, route) => {
      arriving[target[route]].push((values[from] * flights[route]) / departures[from]);
    });
    values = arriving.map((amounts) => (amounts.length ? combine(amounts) : 0));
  }
  return values.sort((a, b) => b - a).slice(0, LISTED);
}

/**
 * In kilometres, by the spherical law of cosines.
 * @param {string} code
 */
export function nearestDistances(code) {
  const { sin, cos, acos, PI } = Math;
  const places = airports.map(({ latitude, longitude }) => [(latitude * PI) / 180, (longitude * PI) / 180]);
  const [[north, east]] = places.splice(
    airports.findIndex((airport) => airport.code === code),
    1,
  );
  return places
    .map(([lat, lon]) => 6371.0088 * acos(sin(north) * sin(lat) + cos(north) * cos(lat) * cos(lon - east)))
    .sort((a, b) => a - b)
    .slice(0, LISTED);
}
