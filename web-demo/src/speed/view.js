// Speed: segdist beside a plain loop, on the visitor's machine.
import * as Plot from '@observablehq/plot';
import { info } from 'segdist';
import { loadDigits } from '../data.js';
import { byId, fill, themeColor } from '../page/dom.js';
import { duration, rounded, whole } from '../page/format.js';
import { showListing } from '../page/listing.js';
import { restartable } from '../page/tasks.js';
import { CONTENDERS } from './contenders.js';
import { animatePulse } from './pulse.js';
import { inputsFrom } from './workloads.js';

/** @import { Timing, Workload } from './workloads.js' */

/** @type {Record<string, string>} */
const SOURCES = import.meta.glob('./{plain,segdist}/*.js', { query: '?raw', import: 'default', eager: true });
/** The relative error that segdist allows itself in float32. */
const TOLERANCE = 1e-4;

/**
 * @param {ArrayLike<number>} result
 * @param {ArrayLike<number>} expected
 */
function agrees(result, expected) {
  for (let i = 0; i < expected.length; i++) {
    if (!(Math.abs(result[i] - expected[i]) <= TOLERANCE * Math.abs(expected[i]))) return false;
  }
  return result.length === expected.length;
}

/** @param {Timing[]} timings of the contenders that have finished */
function showTimes(timings) {
  const bars = timings.map(({ ms }, i) => ({ name: CONTENDERS[i].name, ms }));
  const channels = { x: 'ms', y: 'name' };
  const chart = Plot.plot({
    ariaLabel: 'Time taken by each contender',
    width: byId('times', HTMLElement).clientWidth,
    height: 50 * CONTENDERS.length,
    marginTop: 0,
    marginBottom: 0,
    marginLeft: 132,
    marginRight: 65,
    style: { fontSize: '13px' },
    x: { axis: null },
    y: { domain: CONTENDERS.map(({ name }) => name), label: null, tickSize: 0, padding: 0.3 },
    color: { type: 'identity' },
    marks: [
      Plot.barX(bars, {
        ...channels,
        fill: (_, i) => themeColor(i === CONTENDERS.length - 1 ? 'warm' : 'accent'),
        r: 3,
      }),
      Plot.text(bars, { ...channels, text: ({ ms }) => duration(ms), textAnchor: 'start', dx: 8 }),
    ],
  });
  fill('times', chart);
}

/** @param {Timing[]} timings */
function showVerdict(timings) {
  const plain = timings[timings.length - 1];
  const others = timings.slice(0, -1);
  const same = others.every(({ result }) => agrees(result, plain.result));
  fill('speed-up', `${rounded(plain.ms / Math.min(...others.map(({ ms }) => ms)))}×`);
  fill(
    'race-status',
    same ? `Done. All ${whole(plain.result.length)} results agree.` : 'The results differ.',
  );
}

function showEngine() {
  const { threads, relaxedSimd } = info();
  fill('threads', whole(threads));
  fill('simd', relaxedSimd ? 'Relaxed' : '128-bit');
  if (crossOriginIsolated) return;
  const reason =
    'This host sends no cross-origin isolation headers, so segdist works in short slices on one thread.';
  fill('isolation', reason);
}

/** @param {AbortSignal} leaving */
export async function start(leaving) {
  const inputs = inputsFrom(await loadDigits());
  leaving.throwIfAborted();
  const workloadChoice = byId('workload', HTMLSelectElement);
  const progress = byId('progress', HTMLProgressElement);
  const cancel = byId('cancel', HTMLButtonElement);

  const race = restartable(async (signal) => {
    const workload = /** @type {Workload} */ (workloadChoice.value);
    showListing('code', SOURCES[`./segdist/${workload}.js`]);
    showListing('plain-code', SOURCES[`./plain/${workload}.js`]);
    fill('speed-up', '–');
    // Not `disabled`, which would take the focus from a keyboard user.
    cancel.ariaDisabled = 'false';
    /** @param {number} fraction */
    const onProgress = (fraction) => void (progress.value = fraction);
    const timings = [];
    for (const { name, time } of CONTENDERS) {
      showTimes(timings);
      fill('race-status', `Running: ${name}`);
      onProgress(0);
      timings.push(await time(workload, inputs, { signal, onProgress }));
      signal.throwIfAborted();
    }
    onProgress(1);
    cancel.ariaDisabled = 'true';
    showTimes(timings);
    showVerdict(timings);
  }, leaving);

  cancel.onclick = () => {
    if (cancel.ariaDisabled === 'true') return;
    race.stop();
    cancel.ariaDisabled = 'true';
    fill('race-status', 'Cancelled.');
  };
  workloadChoice.onchange = race;
  byId('run', HTMLButtonElement).onclick = race;
  const pulse = restartable(
    (signal) =>
      animatePulse(byId('pulse', HTMLCanvasElement), (rate) => fill('frame-rate', whole(rate)), signal),
    leaving,
  );
  showEngine();
  pulse();
  race();
}
