// Clusters: k-means on the digits, one iteration at a time.
import { upload } from 'segdist';
import { loadDigits } from '../data.js';
import { digitImage } from '../page/digit-image.js';
import { byId, element, fill } from '../page/dom.js';
import { duration, whole } from '../page/format.js';
import { showListing } from '../page/listing.js';
import { restartable, sleep } from '../page/tasks.js';
import { clusterName, convergenceChart, heatMap } from './charts.js';
import { rounds } from './rounds.js';
import source from './rounds.js?raw';

/** @import { Tensor } from 'segdist' */

/** The first iterations change the most, so they stay longest on the page. */
const FIRST_PAUSE_MS = 700;

/**
 * @param {Tensor} centroids
 * @param {Record<'var' | 'count', Tensor>} stats
 */
function showClusters(centroids, stats) {
  const [k, pixels] = stats.count.shape;
  const tiles = Array.from({ length: k }, (_, cluster) => {
    const name = clusterName(cluster);
    return element(
      'li',
      {},
      digitImage(centroids.data, cluster, { color: 'accent', label: `Mean of cluster ${name}` }),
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
  const { images } = await loadDigits();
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
        const seed = Math.floor(Math.random() * 2 ** 31);
        for await (const { centroids, labels, stats, apart } of rounds(resident, k, { seed, signal })) {
          signal.throwIfAborted();
          fill('iteration-time', duration(performance.now() - started));
          const moved = labels.data.filter((cluster, i) => cluster !== previous[i]).length;
          previous = labels.data;
          history.push({ iteration: history.length + 1, moved });

          fill('iteration', whole(history.length));
          showClusters(centroids, stats);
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
