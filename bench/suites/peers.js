// The race against other libraries, and its chart.
import { mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describeMachine } from '../measure/machine.js';
import { drawChart } from '../race/chart.js';
import { compareWithPeers } from '../race/compare.js';
import { ROWS } from '../race/rows.js';

/** @import { Settings } from '../main.js' */

/** @param {Settings} settings */
export async function run(settings) {
  const results = await compareWithPeers(ROWS, settings);
  if (!results.length) return;
  // Only a whole run on one thread may replace the published chart.
  const whole =
    !settings.quick &&
    settings.threads === 1 &&
    Object.keys(ROWS).every((name) => results.some(({ row }) => row === name));
  const path = whole
    ? fileURLToPath(new URL('../../docs/speed.svg', import.meta.url))
    : join(tmpdir(), 'segdist-speed.svg');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, drawChart(results, `${describeMachine()}, ${settings.threads} thread(s)`));
  console.log(`Chart: ${path}`);
}
