// Turns the `mnist` and `vega-datasets` packages into the two files that src/data.js fetches.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { csvParse } from 'd3-dsv';
import { mesh } from 'topojson-client';
import { PIXELS } from '../src/data.js';

/** @import { Airport, Network } from '../src/data.js' */

/** The map shows the fifty states; Hawaii's southern tip is north of every territory. */
const SOUTHERN_LIMIT = 18.9;
/** About a kilometre. */
const TWIN_DEGREES = 0.01;

/**
 * @param {string} name a package, whose entry point is one folder below its root
 * @param {string} path
 */
function readFrom(name, path) {
  return readFileSync(new URL(`../${path}`, import.meta.resolve(name)), 'utf8');
}

/** Every digit's pixels, then every digit's label, one byte each. */
function packDigits() {
  const byLabel = Array.from({ length: 10 }, (_, label) => {
    /** @type {number[]} */
    const ink = JSON.parse(readFrom('mnist', `src/digits/${label}.json`)).data;
    return new Uint8Array(ink.map((value) => Math.round(value * 255)));
  });
  const labels = byLabel.map((pixels, label) => Buffer.alloc(pixels.length / PIXELS, label));
  return Buffer.concat([...byLabel, ...labels]);
}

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

/**
 * The files are gzipped here because not every host compresses. They are not named .gz because
 * some hosts would then have the browser inflate them, and others would not.
 * @param {string} folder
 */
export function packData(folder) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'digits.bin'), gzipSync(packDigits()));
  writeFileSync(join(folder, 'network.bin'), gzipSync(JSON.stringify(packNetwork())));
}
