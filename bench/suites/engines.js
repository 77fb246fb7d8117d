// The same few calls on this Node, Chromium and Firefox.
import { BROWSERS, findBrowser, inFreshBrowser } from '../browser/browsers.js';
import { inFreshProcess } from '../measure/fresh-process.js';
import { formatted, measureSelected, printTable } from '../measure/report.js';
import { labelOf, shrunk } from '../workloads/index.js';
import { TYPICAL_CALLS } from '../workloads/typical.js';

/** @typedef {{ label: string, version: string, threads: number, probe: (input: object) => Promise<any> }} Host */

/** @returns {Host[]} */
function findHosts() {
  const hosts = [1, 2].map((threads) => ({
    label: `node threads=${threads}`,
    version: `Node ${process.version}`,
    threads,
    probe: (/** @type {object} */ input) => inFreshProcess('first-calls', input),
  }));
  for (const [name, browser] of Object.entries(BROWSERS)) {
    const found = findBrowser(browser);
    if (!found) {
      console.log(`\nSkipped ${name}: none of ${browser.commands.join(', ')} is on PATH.`);
      continue;
    }
    // A page that is not isolated can have no workers.
    for (const [page, threads] of /** @type {const} */ ([
      ['plain', 1],
      ['isolated', 1],
      ['isolated', 2],
    ])) {
      hosts.push({
        label: `${name} ${page} threads=${threads}`,
        version: found.version,
        threads,
        probe: (input) => inFreshBrowser({ ...browser, ...found }, 'first-calls', input, page === 'isolated'),
      });
    }
  }
  return hosts;
}

/** @param {import('../main.js').Settings} settings */
export async function run({ quick, only, seed }) {
  const specs = TYPICAL_CALLS.map((shape) => ({ ...(quick ? shrunk(shape) : shape), seed }));
  const results = await measureSelected(
    findHosts(),
    ({ label }) => label,
    only,
    async ({ probe, threads, version }, label) => {
      const result = await probe({ specs, threads, budgetMs: quick ? 0 : 250 });
      if (result.threads !== threads) throw new Error(`it ran on ${result.threads} thread(s)`);
      return { label, version, ...result };
    },
  );
  const headings = specs.map(({ verb, op }) => `${verb} ${op}`);
  /** @type {(cellOf: (times: { firstMs: number, laterMs: number }) => string | number) => Record<string, any>[]} */
  const byHost = (cellOf) =>
    results.map(({ label, times }) => ({
      host: label,
      ...Object.fromEntries(headings.map((heading, i) => [heading, cellOf(times[i])])),
    }));

  printTable(
    'Hosts',
    results.map(({ label, version, relaxedSimd }) => ({
      host: label,
      version,
      'relaxed SIMD': relaxedSimd ? 'yes' : 'no',
    })),
  );
  printTable(
    'Later calls, ms',
    byHost(({ laterMs }) => laterMs),
  );
  printTable(
    'The first call of each kind, ms (× a later one)',
    byHost(({ firstMs, laterMs }) => `${formatted(firstMs)} (${formatted(firstMs / laterMs)})`),
  );
  if (results.length) console.log(`\n${specs.map((spec) => `- ${labelOf(spec)}`).join('\n')}`);
}
