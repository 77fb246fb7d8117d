// Times a plain loop. It has a thread to itself, so the page's drawing is not counted against it.
import { run as cdist } from './plain/cdist.js';
import { run as knn } from './plain/knn.js';
import { run as scatter } from './plain/scatter.js';
import { bestTime } from './workloads.js';

/** @import { Inputs, Workload } from './workloads.js' */

/** @param {MessageEvent<{ workload: Workload, inputs: Inputs }>} event */
self.onmessage = ({ data: { workload, inputs } }) => {
  const run = { knn, cdist, scatter }[workload];
  bestTime(() => run(inputs, (fraction) => postMessage(fraction)))
    .then((timing) => postMessage(timing))
    // The page hears of a worker's errors, but not of its rejected promises.
    .catch(reportError);
};
