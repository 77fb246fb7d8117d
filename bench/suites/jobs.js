// Whole jobs on real data, beside the libraries made for them, one process a contender.
import { FAMILIES, jobsOf } from '../jobs/index.js';
import { drawJobs } from '../measure/charts.js';
import { inFreshProcess } from '../measure/fresh-process.js';
import { installJobs } from '../measure/install.js';
import { formatted, geometricMean, measureSelected, printTable } from '../measure/report.js';

/** @param {import('../main.js').Settings} settings */
export async function run({ only, threads }) {
  installJobs();
  const all = [];
  for (const [family, title] of Object.entries(FAMILIES)) {
    const labelOf = (/** @type {[string, unknown]} */ [name]) => `${family}: ${name}`;
    const results = await measureSelected(
      Object.entries(await jobsOf(family)),
      labelOf,
      only,
      async ([name, job]) => {
        const times = [];
        for (const contender of Object.keys(job.contenders)) {
          times.push({ contender, ms: await inFreshProcess('job', { family, name, contender, threads }) });
        }
        const [ours, ...peers] = times;
        peers.sort((a, b) => a.ms - b.ms);
        return {
          job: name,
          ms: ours.ms,
          peers,
          peer: peers[0].contender,
          speedUp: peers[0].ms / ours.ms,
          target: job.target,
        };
      },
    );
    printTable(
      title,
      results.map(({ job, ms, peers, speedUp, target }) => ({
        job,
        'segdist ms': ms,
        'peers, ms': peers.map((peer) => `${peer.contender} ${formatted(peer.ms)}`).join('; '),
        'speed-up': speedUp,
        target,
        met: speedUp >= target ? 'yes' : 'NO',
      })),
    );
    all.push(...results);
  }
  if (!all.length) return;
  console.log(`\nGeometric mean: ${formatted(geometricMean(all.map(({ speedUp }) => speedUp)))}.`);
  // Only a whole run on one thread may replace the published chart.
  drawJobs(all, threads === 1 && only.test('') && !process.exitCode);
}
