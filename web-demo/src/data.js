// Loads the data sets that scripts/pack-data.js packs, each at most once.
import { downloading } from './page/failure.js';

export const SIDE = 28;
export const PIXELS = SIDE * SIDE;

/**
 * @typedef {{ data: Float32Array, shape: number[] }} Matrix
 * @typedef {{ images: Matrix, labels: Uint8Array }} Digits ink runs from 0 to 255
 * @typedef {{ code: string, name: string, city: string, state: string, latitude: number, longitude: number }} Airport
 *
 * @typedef {object} Network
 * @property {Airport[]} airports
 * @property {number[]} source each route's origin, as a position in `airports`
 * @property {number[]} target
 * @property {number[]} flights
 * @property {import('geojson').MultiLineString} borders
 *
 * @typedef {object} World its cities come most populous first
 * @property {string[]} names
 * @property {string[]} countries ISO 3166 codes
 * @property {number[]} coordinates each city's longitude and latitude, in degrees
 * @property {import('geojson').GeoJSON} land
 */

/** @param {string} name */
async function fetchPacked(name) {
  const response = await fetch(name);
  if (!response.ok || !response.body) throw new Error(`${name}: HTTP ${response.status}`);
  return new Response(response.body.pipeThrough(new DecompressionStream('gzip')));
}

/**
 * @template T
 * @param {() => Promise<T>} load
 * @returns {() => Promise<T>} tries again after a failure
 */
function cached(load) {
  /** @type {Promise<T> | undefined} */
  let loading;
  return () =>
    (loading ??= downloading('The data', load()).catch((error) => {
      loading = undefined;
      throw error;
    }));
}

/**
 * @param {Uint8Array} bytes
 * @returns {Digits}
 */
function unpackDigits(bytes) {
  const count = bytes.length / (PIXELS + 1);
  return {
    images: { data: new Float32Array(bytes.subarray(0, count * PIXELS)), shape: [count, PIXELS] },
    labels: bytes.slice(count * PIXELS),
  };
}

export const loadDigits = cached(async () => {
  const response = await fetchPacked('digits.bin');
  return unpackDigits(new Uint8Array(await response.arrayBuffer()));
});

/** @type {() => Promise<Network>} */
export const loadNetwork = cached(async () => (await fetchPacked('network.bin')).json());

/** @type {() => Promise<World>} */
export const loadWorld = cached(async () => (await fetchPacked('world.bin')).json());

/** The bytes of an Arrow stream. */
export const loadFlights = cached(async () => (await fetchPacked('flights.bin')).arrayBuffer());
