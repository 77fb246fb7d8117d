// Search: the digits nearest to a drawing, as it is drawn.
import { loadDigits } from '../data.js';
import { announcer } from '../page/announcer.js';
import { digitImage } from '../page/digit-image.js';
import { byId, element, fill, prefersStillness } from '../page/dom.js';
import { duration, rounded } from '../page/format.js';
import { showListing } from '../page/listing.js';
import { nextFrame, restartable, sleep } from '../page/tasks.js';
import { HANDWRITING, writeDigit } from './handwriting.js';
import { attachPad } from './pad.js';
import { prepare, search } from './search.js';
import source from './search.js?raw';
import { Sketch } from './sketch.js';
import { vote } from './vote.js';

/** @import { Metric } from 'segdist' */

const TOUR = [3, 8, 2, 5, 9, 6, 4, 7, 0];
const TOUR_PAUSE_MS = 1400;

/**
 * @param {import('../data.js').Digits} digits
 * @param {Awaited<ReturnType<typeof search>>} result
 * @returns {string} the outcome, in words
 */
function showNeighbours({ images, labels }, { indices, distances, ms }) {
  const rows = Array.from(indices.data);
  const { guess, votes, voters } = vote(
    rows.map((row) => labels[row]),
    distances.data,
  );
  fill('search-time', duration(ms));
  fill('guess', String(guess ?? 'None'));
  fill('votes', voters ? `${votes} of ${voters}` : 'All tie');
  const tiles = rows.slice(0, -1).map((row, rank) => {
    const color = rank >= voters ? 'muted' : labels[row] === guess ? 'accent' : 'warm';
    const image = digitImage(images.data, row, { color, label: `A ${labels[row]}` });
    return element('li', {}, image, rounded(distances.data[rank]));
  });
  fill('neighbours', ...tiles);
  return voters ? `Best guess: ${guess}. ${votes} of ${voters} agree.` : 'No guess: all neighbours tie.';
}

function showNothing() {
  for (const id of ['search-time', 'guess', 'votes']) fill(id, '–');
  fill('neighbours');
  return 'The pad is empty.';
}

/** @param {AbortSignal} leaving */
export async function start(leaving) {
  showListing('code', source);
  const digits = await loadDigits();
  leaving.throwIfAborted();
  const sketch = new Sketch();

  let touring = true;
  const tour = restartable(async (signal) => {
    for (let turn = 0; ; turn++) {
      await writeDigit(sketch, TOUR[turn % TOUR.length], signal);
      if (prefersStillness()) return;
      await sleep(TOUR_PAUSE_MS, signal);
    }
  }, leaving);
  let chosenDigit = 0;
  const writeChosen = restartable((signal) => writeDigit(sketch, chosenDigit, signal), leaving);
  const takePen = () => {
    tour.stop();
    writeChosen.stop();
    if (touring) sketch.clear();
    touring = false;
  };

  const pad = attachPad(byId('pad', HTMLCanvasElement), sketch, takePen);
  const keepPainting = restartable(async (signal) => {
    for (;;) {
      pad.paint();
      await nextFrame(signal);
    }
  }, leaving);

  const announce = announcer(leaving);

  const metric = byId('metric', HTMLSelectElement);
  // One search at a time, always of the newest drawing, so that a slow machine never falls behind.
  const keepSearching = restartable(async (signal) => {
    const prepared = await prepare(digits.images, /** @type {Metric} */ (metric.value));
    try {
      for (let searched; ;) {
        await nextFrame(signal);
        if (searched === sketch.version) continue;
        searched = sketch.version;
        const drawing = sketch.toImage();
        const result = drawing && (await search(prepared, drawing));
        signal.throwIfAborted();
        const outcome = result ? showNeighbours(digits, result) : showNothing();
        if (!touring) announce(outcome);
      }
    } finally {
      prepared.dispose();
    }
  }, leaving);

  metric.onchange = keepSearching;
  byId('clear', HTMLButtonElement).onclick = () => {
    takePen();
    pad.clear();
  };
  const buttons = HANDWRITING.map((_, digit) => {
    const onclick = () => {
      takePen();
      chosenDigit = digit;
      writeChosen();
    };
    return element('button', { onclick, ariaLabel: `Write a ${digit}` }, String(digit));
  });
  fill('write', ...buttons);
  tour();
  keepPainting();
  keepSearching();
}
