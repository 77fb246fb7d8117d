// Speed: segdist beside a plain loop, on the visitor's machine.
import { info } from 'segdist';
import { loadDigits } from '../data.js';
import { byId, fill } from '../page/dom.js';
import { rounded, whole } from '../page/format.js';
import { showListing } from '../page/listing.js';
import { restartable } from '../page/tasks.js';
import { CONTENDERS } from './contenders.js';
import { animatePulse } from './pulse.js';
import { showTimes } from './times.js';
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

  /** @param {string} status */
  const showStopped = (status) => {
    cancel.ariaDisabled = 'true';
    fill('race-status', status);
  };
  const race = restartable(
    async (signal) => {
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
        showTimes(CONTENDERS, timings);
        fill('race-status', `Running: ${name}`);
        onProgress(0);
        timings.push(await time(workload, inputs, { signal, onProgress }));
        signal.throwIfAborted();
      }
      onProgress(1);
      cancel.ariaDisabled = 'true';
      showTimes(CONTENDERS, timings);
      showVerdict(timings);
    },
    leaving,
    { onFailure: () => showStopped('Failed.') },
  );

  cancel.onclick = () => {
    if (cancel.ariaDisabled === 'true') return;
    race.stop();
    showStopped('Cancelled.');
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
