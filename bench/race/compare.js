// segdist against the fastest other ways to do the same work in JavaScript, one process a contender.
import { readFileSync } from 'node:fs';
import { inFreshProcess } from '../measure/fresh-process.js';
import { formatted, geometricMean, measureSelected, printTable } from '../measure/report.js';
import { shrunk } from '../workloads/index.js';
import { MODES, TARGET_MEAN } from './rows.js';

/** @import { Settings } from '../main.js' */
/** @import { Row } from './rows.js' */

/** @type {Record<string, { title: string, packageName?: string }>} */
const PEERS = {
  plain: { title: 'tuned loop' },
  tfjs: { title: 'TensorFlow.js', packageName: '@tensorflow/tfjs-backend-wasm' },
  ort: { title: 'ONNX Runtime', packageName: 'onnxruntime-web' },
  jax: { title: 'jax-js', packageName: '@jax-js/jax' },
  'numpy-ts': { title: 'numpy-ts', packageName: 'numpy-ts' },
};

function describePeers() {
  const installed = Object.values(PEERS).filter(({ packageName }) => packageName);
  const versions = installed.map(({ packageName }) => {
    const manifest = new URL(`../node_modules/${packageName}/package.json`, import.meta.url);
    return `${packageName} ${JSON.parse(readFileSync(manifest, 'utf8')).version}`;
  });
  return versions.join(', ');
}

/**
 * @param {string} row
 * @param {Row} definition
 * @param {Settings} settings
 */
async function race(row, { spec, peers, targets, small = false }, { quick, seed, threads }) {
  const modes = MODES.filter((mode) => targets[mode]);
  const input = {
    spec: { ...(quick ? shrunk(spec) : spec), seed },
    small,
    modes,
    threads,
    budgetMs: quick ? 0 : 400,
  };

  const ours = await inFreshProcess('contender', { name: 'segdist', ...input });
  if (ours.failures.length) throw new Error(ours.failures.join('; '));
  const theirs = [];
  for (const name of peers) {
    const { best, failures } = await inFreshProcess('contender', { name, ...input }).catch((error) => ({
      best: {},
      failures: [`${name}: ${error}`],
    }));
    for (const failure of failures) console.error(`Left out of ${row}: ${failure}`);
    theirs.push({ peer: PEERS[name].title, best });
  }

  return modes.map((mode) => {
    const ranked = theirs.filter(({ best }) => best[mode]).map(({ peer, best }) => ({ peer, ...best[mode] }));
    const [first, second] = ranked.sort((a, b) => a.ms - b.ms);
    if (!first) throw new Error(`no peer finished in mode ${mode}`);
    const { ms } = ours.best[mode];
    return {
      row,
      mode,
      small,
      ms,
      first,
      second,
      peer: first.peer,
      speedUp: first.ms / ms,
      target: targets[mode] ?? 0,
    };
  });
}

/**
 * Races the selected rows, and prints and returns the results.
 * @param {Record<string, Row>} rows
 * @param {Settings} settings
 */
export async function compareWithPeers(rows, settings) {
  console.log(`\nPeers: ${describePeers()}`);
  const raced = await measureSelected(Object.keys(rows), String, settings.only, (row) =>
    race(row, rows[row], settings),
  );
  const results = raced.flat();
  if (!results.length) return results;
  printTable(
    'Against the best peer',
    results.map(({ row, mode, ms, first, second, speedUp, target }) => ({
      row,
      mode,
      'segdist ms': ms,
      'best peer': `${first.peer} (${first.recipe})`,
      'peer ms': first.ms,
      'next best': second && `${second.peer}, ${formatted(second.ms)}`,
      'speed-up': speedUp,
      target,
      met: speedUp >= target ? 'yes' : 'NO',
    })),
  );
  const mean = geometricMean(results.filter(({ small }) => !small).map(({ speedUp }) => speedUp));
  const missed = results.filter(({ speedUp, target }) => speedUp < target).length;
  console.log(`\nGeometric mean, small calls aside: ${formatted(mean)} (target ${TARGET_MEAN}).`);
  console.log(`${missed} of ${results.length} are short of their target.`);

  return results;
}
