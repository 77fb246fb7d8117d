// Places: the cities around a point on the map, and all of them clustered by density.
import { loadWorld } from '../data.js';
import { announcer } from '../page/announcer.js';
import { byId, element, fill } from '../page/dom.js';
import { counted, duration, rounded, whole } from '../page/format.js';
import { listRow } from '../page/list-row.js';
import { showListing } from '../page/listing.js';
import { nextFrame, restartable } from '../page/tasks.js';
import { drawCloseUp } from './close-up.js';
import { census } from './clusters.js';
import { dbscan } from './dbscan.js';
import dbscanSource from './dbscan.js?raw';
import { nearby, prepare } from './nearby.js';
import source from './nearby.js?raw';
import { paletteOf, unclustered } from './palette.js';
import { attachPointing } from './pointing.js';
import { drawWorld } from './world-map.js';

/**
 * @import { World } from '../data.js'
 * @import { Palette } from './palette.js'
 * @import { Place } from './world-map.js'
 */

/** Near Philadelphia. @type {Place} */
const FIRST_PLACE = [-75.2, 40.2];
const CLUSTERS_LISTED = 5;

/** @param {Place} place */
function positionOf([longitude, latitude]) {
  const north = `${Math.abs(latitude).toFixed(1)}° ${latitude < 0 ? 'S' : 'N'}`;
  return `${north}, ${Math.abs(longitude).toFixed(1)}° ${longitude < 0 ? 'W' : 'E'}`;
}

/**
 * Shows a slider's distance beside it and to a screen reader, and gives it.
 * @param {HTMLInputElement} slider
 */
function readKm(slider) {
  slider.ariaValueText = `${slider.value} km`;
  fill(`${slider.id}-km`, slider.ariaValueText);
  return slider.valueAsNumber;
}

/**
 * @param {World} world
 * @param {Awaited<ReturnType<typeof nearby>>} found
 * @param {number} km
 * @returns {string} the outcome, in words
 */
function showNearby({ names, countries }, { nearest: { indices, distances }, within }, km) {
  const away = Array.from(distances.data, (distance) => `${rounded(distance)} km`);
  fill('nearest', ...Array.from(indices.data, (city, i) => listRow(countries[city], names[city], away[i])));
  const count = whole(within.indices.data.length);
  fill('within', count);
  return `Nearest city: ${names[indices.data[0]]}, ${away[0]}. Within ${km} km: ${count}.`;
}

/**
 * @param {World} world
 * @param {ReturnType<typeof census>} counts
 * @param {Palette} colorOf
 * @returns {string} the outcome, in words
 */
function showClusters({ names }, { clusters, noise }, colorOf) {
  const rows = clusters.slice(0, CLUSTERS_LISTED).map(([label, size]) => {
    const swatch = element('i', { className: 'swatch' });
    swatch.style.background = `rgb(${colorOf(label)})`;
    // A label is the cluster's first core city, and so its most populous.
    return listRow(swatch, `Around ${names[label]}`, whole(size));
  });
  fill('largest', ...rows);
  fill('cluster-total', whole(clusters.length));
  fill('noise', `${whole(noise)} cities are in no cluster, and are grey.`);
  return `${counted(clusters.length, 'cluster')}. ${whole(noise)} cities are in none.`;
}

/** @param {AbortSignal} leaving */
export async function start(leaving) {
  showListing('code', source);
  showListing('dbscan-code', dbscanSource);
  const world = await loadWorld();
  const lngLat = Float64Array.from(world.coordinates);
  const cities = await prepare(lngLat);
  // This builds the tree, so that the times shown are those of searching alone.
  await nearby(cities, FIRST_PLACE, 0);
  if (leaving.aborted) return cities.dispose();
  leaving.addEventListener('abort', () => cities.dispose());

  const radius = byId('radius', HTMLInputElement);
  const reach = byId('reach', HTMLInputElement);
  const progress = byId('progress', HTMLProgressElement);
  const announce = announcer(leaving);
  const map = drawWorld(world);
  let place = FIRST_PLACE;
  let colorOf = unclustered;
  /** @type {Parameters<typeof drawCloseUp>[2]} */
  let closeUp = { place, km: radius.valueAsNumber, cities: new Int32Array() };

  const search = restartable(async () => {
    const [centre, km] = [place, readKm(radius)];
    const started = performance.now();
    const found = await nearby(cities, centre, km);
    // A search is short, so it is shown even if the pointer has moved on.
    leaving.throwIfAborted();
    fill('search-time', duration(performance.now() - started));
    fill('position', positionOf(centre));
    announce(showNearby(world, found, km));
    map.mark(centre, km);
    closeUp = { place: centre, km, cities: found.within.indices.data };
    drawCloseUp(world, colorOf, closeUp);
    await nextFrame(leaving);
  }, leaving);

  const cluster = restartable(async (signal) => {
    const km = readKm(reach);
    /** @param {number} fraction */
    const onProgress = (fraction) => void (progress.value = fraction);
    onProgress(0);
    await nextFrame(signal);
    const started = performance.now();
    const labels = await dbscan(cities, lngLat, km, { signal, onProgress });
    signal.throwIfAborted();
    fill('cluster-time', duration(performance.now() - started));
    const counts = census(labels);
    colorOf = paletteOf(labels, counts.clusters);
    announce(`At ${km} km: ${showClusters(world, counts, colorOf)}`);
    map.paintCities(colorOf);
    drawCloseUp(world, colorOf, closeUp);
  }, leaving);

  attachPointing(byId('world', HTMLElement), place, (pointed) => {
    place = pointed;
    search();
  });
  radius.oninput = search;
  reach.oninput = cluster;
  map.paintCities(colorOf);
  search();
  cluster();
}
