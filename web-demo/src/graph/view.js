// Graph: a value spreading from one airport along the flight routes.
import { loadNetwork } from '../data.js';
import { announcer } from '../page/announcer.js';
import { byId, fill, prefersStillness } from '../page/dom.js';
import { counted, rounded, small, whole } from '../page/format.js';
import { listRow } from '../page/list-row.js';
import { showListing } from '../page/listing.js';
import { nextFrame, restartable, sleep } from '../page/tasks.js';
import { landLayer, valueLayer } from './map.js';
import { nearest, spread } from './spread.js';
import source from './spread.js?raw';

/** @import { Airport } from '../data.js' */

const FIRST_ORIGIN = 'SEA';
const STEPS = 5;
const STEP_MS = 1300;
const HIGHEST_LISTED = 5;
/** A longer name would not fit a phone, and is a list of towns. */
const LONGEST_CITY = 20;
const MEANINGS = {
  sum: 'The chance that a traveller who boards flights at random is at each airport.',
  max: 'The chance of the single likeliest itinerary to each airport.',
  mean: 'What the average incoming route brings to each airport.',
};

/** @param {Airport} airport */
function originOption({ code, city, state }) {
  const town = city.length > LONGEST_CITY ? city.split(/[-/]/)[0] : city;
  return new Option(`${town}, ${state} (${code})`, code);
}

/** @param {AbortSignal} leaving */
export async function start(leaving) {
  showListing('code', source);
  const network = await loadNetwork();
  leaving.throwIfAborted();
  const { airports } = network;
  const served = [...new Set(network.source)].map((i) => airports[i]);
  served.sort((a, b) => a.city.localeCompare(b.city));
  const places = airports.map(({ longitude, latitude }) => [longitude, latitude]);

  const originChoice = byId('origin', HTMLSelectElement);
  originChoice.append(...served.map(originOption));
  originChoice.value = FIRST_ORIGIN;
  const chosenOrigin = () => airports.findIndex(({ code }) => code === originChoice.value);
  const reducerChoice = byId('reducer', HTMLSelectElement);
  const playing = byId('playing', HTMLInputElement);
  playing.checked = !prefersStillness();

  const keepSpreading = restartable(async (signal) => {
    const origin = chosenOrigin();
    const reducer = /** @type {keyof typeof MEANINGS} */ (reducerChoice.value);
    const initial = Float64Array.from(airports, (_, i) => Number(i === origin));
    fill('meaning', MEANINGS[reducer]);
    for (;;) {
      let step = 0;
      for await (const [before, after, shares] of spread(network, initial, reducer)) {
        signal.throwIfAborted();
        const reached = airports
          .map((airport, i) => ({ ...airport, value: after[i] }))
          .filter(({ value }) => value > 0)
          .sort((a, b) => b.value - a.value);
        const carried = network.source.map((from, route) => before[from] * shares[route]);
        fill('values', valueLayer(network, airports[origin], reached, carried));
        fill('hops', counted(++step, 'flight'));
        fill('reached', whole(reached.length));
        fill(
          'highest',
          ...reached
            .slice(0, HIGHEST_LISTED)
            .map((airport) => listRow(airport.code, airport.name, small(airport.value))),
        );
        await sleep(STEP_MS, signal);
        while (!playing.checked) await nextFrame(signal);
        if (step === STEPS) break;
      }
    }
  }, leaving);

  const announce = announcer(leaving);
  const listNearest = restartable(async (signal) => {
    const origin = chosenOrigin();
    const others = airports.map((_, i) => i !== origin);
    const { indices, distances } = await nearest(places[origin], places, others);
    signal.throwIfAborted();
    const rows = Array.from(indices.data, (i, rank) =>
      listRow(airports[i].code, airports[i].name, `${rounded(distances.data[rank])} km`),
    );
    fill('nearest', ...rows);
    announce(`Nearest airport to ${airports[origin].code}: ${airports[indices.data[0]].name}.`);
  }, leaving);

  const showOrigin = () => {
    keepSpreading();
    listNearest();
  };
  originChoice.onchange = showOrigin;
  reducerChoice.onchange = keepSpreading;
  const land = landLayer(network, served, (code) => {
    originChoice.value = code;
    showOrigin();
  });
  fill('land', land);
  fill('routes', whole(network.source.length));
  showOrigin();
}
