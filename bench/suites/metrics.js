// Every metric beside the plain loop, and the data and options that could slow distances and search down.
import { DIGIT_WIDTH } from '../data/values.js';
import { measureSelected, printTable } from '../measure/report.js';
import { compareWithPlain, timeChecked, withCheckedSession } from '../measure/session.js';
import { bestTime } from '../measure/timing.js';
import { METRICS } from '../plain/metrics.js';
import { labelOf, shrunk } from '../workloads/index.js';

/** @import { Settings } from '../main.js' */
/** @import { Spec } from '../workloads/index.js' */

const SHAPES = {
  'Wide rows': { queries: 1000, rows: 1000, width: 128 },
  'Narrow rows': { queries: 1000, rows: 1000, width: 3 },
  'One query': { queries: 1, rows: 1e4, width: 128 },
};
const SEARCH = { verb: 'knn', form: 'resident', queries: 200, rows: 2e4, width: 128, k: 10 };
const PREFILTERED = ['euclidean', 'sqeuclidean', 'cosine', 'dot'];

/**
 * @param {Settings} settings
 * @param {Omit<Spec, 'seed'>} spec
 * @returns {Spec}
 */
function sized({ quick, seed }, spec) {
  return { ...(quick ? shrunk(spec) : spec), seed };
}

const budgetOf = (/** @type {Settings} */ { quick }) => (quick ? 0 : 50);

/** @param {Settings} settings */
async function rates(settings) {
  for (const [title, shape] of Object.entries(SHAPES)) {
    const specs = Object.entries(METRICS).flatMap(([op, { dtype: onlyDtype, width = shape.width }]) =>
      (onlyDtype ? [onlyDtype] : ['float32', 'float64']).map((dtype) =>
        sized(settings, { verb: 'cdist', op, dtype, ...shape, width }),
      ),
    );
    const rows = await measureSelected(specs, labelOf, settings.only, async (spec, label) => {
      const { work, ms, plainMs, copyMs } = await compareWithPlain(spec, budgetOf(settings));
      const rate = work / ms / 1e6;
      return {
        case: label,
        ms,
        'G elements/s': rate,
        'plain ms': plainMs,
        'copy ms': copyMs,
        'speed-up': plainMs / ms,
      };
    });
    printTable(title, rows);
  }
}

/**
 * Times each base with each change, beside the base as it is.
 * @param {Settings} settings
 * @param {string} title
 * @param {Omit<Spec, 'seed'>[]} bases
 * @param {Partial<Spec>[]} changes
 */
async function variations(settings, title, bases, changes) {
  const cases = bases.flatMap((base) =>
    changes.map((change) => [{ ...base, ...change }, base].map((spec) => sized(settings, spec))),
  );
  /** @type {Map<string, number>} */
  const baseTimes = new Map();
  const rows = await measureSelected(
    cases,
    ([spec]) => labelOf(spec),
    settings.only,
    async ([spec, base], label) => {
      const baseMs = baseTimes.get(labelOf(base)) ?? (await timeChecked(base, budgetOf(settings)));
      baseTimes.set(labelOf(base), baseMs);
      const ms = await timeChecked(spec, budgetOf(settings));
      return { case: label, ms, 'base ms': baseMs, '× base': ms / baseMs };
    },
  );
  printTable(title, rows);
}

/** @param {Settings} settings */
async function prefilterOnDigits(settings) {
  const specs = PREFILTERED.map((op) =>
    sized(settings, { ...SEARCH, op, data: 'mnist', rows: 9800, width: DIGIT_WIDTH }),
  );
  const rows = await measureSelected(specs, labelOf, settings.only, (spec, label) =>
    withCheckedSession(spec, async ({ call, args: [, points] }) => {
      const { pairs, scored } = points.stats;
      const discarded = `${(100 * (1 - scored / pairs)).toFixed(2)}%`;
      return { case: label, ms: await bestTime(call, budgetOf(settings)), discarded };
    }),
  );
  printTable('Pairs that the int8 prefilter discards, on the MNIST digits', rows);
}

/** @param {Settings} settings */
export async function run(settings) {
  const matrices = ['euclidean', 'cosine', 'correlation', 'kl', 'hellinger'].map((op) => ({
    verb: 'cdist',
    op,
    ...SHAPES['Wide rows'],
  }));
  const searches = ['euclidean', 'cosine', 'cityblock'].map((op) => ({ ...SEARCH, op }));
  const hardData = ['clustered', 'offset', 'duplicated'].map((data) => ({ data }));
  await rates(settings);
  await variations(settings, 'Hard data beside uniform', [...matrices, ...searches], hardData);
  await variations(settings, 'k = 300 beside k = 10', searches, [{ k: 300 }]);
  await variations(settings, 'A mask beside none', searches, [{ mask: 0.5 }, { mask: 0.1 }, { mask: 0.01 }]);
  await prefilterOnDigits(settings);
}
