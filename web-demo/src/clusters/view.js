// Clusters: k-means on the digits, one iteration at a time.
import { upload } from 'segdist';
import { loadDigits } from '../data.js';
import { digitImage } from '../page/digit-image.js';
import { byId, element, fill } from '../page/dom.js';
import { duration, whole } from '../page/format.js';
import { showListing } from '../page/listing.js';
import { restartable, sleep } from '../page/tasks.js';
import { clusterName, convergenceChart, heatMap } from './charts.js';
import { kMeans } from './k-means.js';
import source from './k-means.js?raw';

/** The first iterations change the most, so they stay longest on the page. */
const FIRST_PAUSE_MS = 700;

/**
 * @param {number} count
 * @param {number} rows
 */
function randomRows(count, rows) {
  const chosen = new Set();
  while (chosen.size < count) chosen.add(Math.floor(Math.random() * rows));
  return [...chosen];
}

/** @param {Record<'mean' | 'var' | 'count', { data: ArrayLike<number>, shape: readonly number[] }>} stats */
function showClusters(stats) {
  const [k, pixels] = stats.count.shape;
  const tiles = Array.from({ length: k }, (_, cluster) => {
    const name = clusterName(cluster);
    return element(
      'li',
      {},
      digitImage(stats.mean.data, cluster, { color: 'accent', label: `Mean of cluster ${name}` }),
      digitImage(stats.var.data, cluster, { color: 'warm', label: `Variance of cluster ${name}` }),
      element('b', {}, name),
      element('span', {}, whole(stats.count.data[cluster * pixels])),
    );
  });
  fill('centres', ...tiles);
}

/** @param {AbortSignal} leaving */
export async function start(leaving) {
  showListing('code', source);
  const { images, labels } = await loadDigits();
  leaving.throwIfAborted();
  const clusterCount = byId('cluster-count', HTMLSelectElement);

  const run = restartable(
    async (signal) => {
      const k = Number(clusterCount.value);
      fill('cluster-status', 'Running');
      const resident = await upload(images, { signal });
      try {
        const history = [];
        /** @type {ArrayLike<number>} */
        let previous = [];
        let started = performance.now();
        for await (const { members, stats, apart } of kMeans(resident, randomRows(k, labels.length))) {
          signal.throwIfAborted();
          fill('iteration-time', duration(performance.now() - started));
          const moved = members.filter((cluster, i) => cluster !== previous[i]).length;
          previous = members;
          history.push({ iteration: history.length + 1, moved });

          fill('iteration', whole(history.length));
          showClusters(stats);
          fill('heat-map', heatMap(apart.data, k));
          fill('convergence', convergenceChart(history));
          if (!moved) break;
          await sleep(FIRST_PAUSE_MS / history.length, signal);
          started = performance.now();
        }
        fill('cluster-status', 'Converged');
      } finally {
        resident.dispose();
      }
    },
    leaving,
    { onFailure: () => fill('cluster-status', 'Failed') },
  );

  clusterCount.onchange = run;
  byId('restart', HTMLButtonElement).onclick = run;
  run();
}
