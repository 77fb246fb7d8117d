// The airports, routes and state borders of `vega-datasets`.
import { csvParse } from 'd3-dsv';
import { mesh } from 'topojson-client';
import { readFrom } from './packages.js';

/** @import { Airport, Network } from '../../src/data.js' */

/** The map shows the fifty states; Hawaii's southern tip is north of every territory. */
const SOUTHERN_LIMIT = 18.9;
/** About a kilometre. */
const TWIN_DEGREES = 0.01;

/**
 * Some airports are listed twice: under the code that the flights use, with no city, and under the
 * FAA's. Each such pair becomes one. The air bases that have no city and no twin are left out.
 * @param {Airport[]} listed
 */
function withoutTwins(listed) {
  const airports = listed.filter(({ city }) => city !== 'NA');
  for (const { code, latitude, longitude } of listed.filter(({ city }) => city === 'NA')) {
    const twin = airports.find(
      (other) => Math.hypot(other.latitude - latitude, other.longitude - longitude) < TWIN_DEGREES,
    );
    if (twin) twin.code = code;
  }
  return airports;
}

/** @returns {Network} */
export function packNetwork() {
  const routes = csvParse(readFrom('vega-datasets', 'data/flights-airport.csv'));
  const listed = csvParse(readFrom('vega-datasets', 'data/airports.csv'))
    .map(({ iata, name, city, state, latitude, longitude }) => ({
      code: iata,
      name,
      city,
      state,
      latitude: Number(Number(latitude).toFixed(4)),
      longitude: Number(Number(longitude).toFixed(4)),
    }))
    .filter(({ latitude }) => latitude > SOUTHERN_LIMIT);
  const airports = withoutTwins(listed);
  const position = new Map(airports.map(({ code }, i) => [code, i]));
  const mapped = routes.filter((route) => position.has(route.origin) && position.has(route.destination));
  const topology = JSON.parse(readFrom('vega-datasets', 'data/us-10m.json'));
  const borders = mesh(topology, topology.objects.states);
  borders.coordinates = borders.coordinates
    .filter(([[, latitude]]) => latitude > SOUTHERN_LIMIT)
    .map((line) => line.map((point) => point.map((degrees) => Number(degrees.toFixed(2)))));
  return {
    airports,
    source: mapped.map(({ origin }) => Number(position.get(origin))),
    target: mapped.map(({ destination }) => Number(position.get(destination))),
    flights: mapped.map(({ count }) => Number(count)),
    borders,
  };
}
