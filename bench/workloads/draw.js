// Draws the sweep's cases from a seed.
import { isBigInt, isComplex, STORAGE } from '../data/dtypes.js';
import { Random } from '../data/random.js';
import { DIGIT_WIDTH } from '../data/values.js';
import { FORMS } from '../measure/session.js';
import { METRICS } from '../plain/metrics.js';
import { REDUCERS } from '../plain/reductions.js';
import { DISTANCE_VERBS } from './distances.js';
import { HANDLE_VERBS } from './handles.js';
import { FLOAT_VERBS } from './index.js';
import { SEGMENT_VERBS } from './segments.js';

/** @import { Spec } from './index.js' */

const MIN_ELEMENTS = 100;
const MAX_WIDTH = 1536;
const COMMON_WIDTHS = [1, 1, 2, 3, 4, 8, 16, 64, 128, 384, 768, MAX_WIDTH];
/** More arrays than this would measure the garbage collector. */
const MAX_NESTED_ELEMENTS = 2e6;
const DISTRIBUTIONS = ['uniform', 'skewed', 'sorted', 'clustered', 'mnist'];
const REDUCING_VERBS = ['reduce', 'scatter', 'segment', 'pool', 'propagate'];
const COMPLEX_REDUCERS = ['sum', 'count', 'mean', 'var', 'std'];
/** The common dtypes come up more often. */
const DTYPES = [...Object.keys(STORAGE), ...Array(7).fill('float32'), ...Array(3).fill('float64')];

/**
 * Whether the library takes this combination.
 * @param {string} dtype
 * @param {Pick<Spec, 'verb' | 'op' | 'form' | 'option'>} spec
 */
function takes(dtype, { verb, op, form, option }) {
  if (option === 'skipNaN' && dtype !== 'float32' && dtype !== 'float64') return false;
  if (form === 'strided' && isComplex(dtype)) return false;
  if (form === 'nested') return dtype === 'float64';
  // Rows carry no dtype of their own.
  if (form === 'rows' && (isComplex(dtype) || dtype === 'float16' || isBigInt(dtype))) return false;
  if (!isComplex(dtype)) return true;
  return op ? COMPLEX_REDUCERS.includes(op) : ['gather', 'broadcast'].includes(verb);
}

/**
 * @param {Random} random
 * @param {string} verb
 * @param {number} elements
 * @param {number} width
 */
function segmentShape(random, verb, elements, width) {
  const rows = Math.max(2, Math.round(elements / width));
  const size = random.magnitude(1, rows);
  if (verb === 'upload' || verb === 'pointSet') return { rows };
  if (verb !== 'reduce') return { rows, size };
  return width > 1 && random.next() < 0.6 ? { rows } : { size, rows: Math.max(2, Math.round(rows / size)) };
}

/**
 * @param {Random} random
 * @param {string} verb
 * @param {number} elements
 * @param {number} width
 */
function distanceShape(random, verb, elements, width) {
  const pairs = Math.max(4, elements / width);
  if (verb === 'pairedDistances') return { rows: Math.round(pairs / 2) };
  const square = ['pdist', 'knnGraph', 'radiusGraph'].includes(verb);
  const queries = square ? undefined : random.magnitude(1, Math.sqrt(pairs));
  const rows = Math.round(queries ? pairs / queries : Math.sqrt(pairs));
  if (verb === 'cdist' || verb === 'pdist') return { queries, rows };
  return { queries, rows, k: random.magnitude(1, Math.min(100, rows - 1)) };
}

/** @type {(random: Random, form: string, most: number) => number} */
function drawElements(random, form, most) {
  const cap = form === 'nested' || form === 'rows' ? Math.min(most, MAX_NESTED_ELEMENTS) : most;
  // The larger of two draws, as there is more to learn from large calls.
  return Math.max(random.magnitude(MIN_ELEMENTS, cap), random.magnitude(MIN_ELEMENTS, cap));
}

/** @type {(random: Random, widest: number) => number} */
const drawWidth = (random, widest) =>
  random.next() < 0.5
    ? random.magnitude(1, widest)
    : random.pick(COMMON_WIDTHS.filter((width) => width <= widest));

/** @type {(random: Random, verb: import('./index.js').FloatVerb, maxElements: number) => Omit<Spec, 'verb' | 'seed'>} */
function floatCase(random, verb, maxElements) {
  const form = random.pick(verb.forms ?? [...FORMS, 'async', 'sync', 'resident']);
  const dtype = form === 'nested' || random.next() < 0.3 ? 'float64' : 'float32';
  const data = random.pick(DISTRIBUTIONS.filter((name) => name !== 'mnist'));
  const elements = drawElements(random, form, maxElements);
  const width = verb.width ?? drawWidth(random, Math.min(MAX_WIDTH, elements / 4));
  const rows = Math.round(elements / width);
  return { form, dtype, data, width, rows, ...verb.draw?.(random, rows) };
}

/**
 * @param {{ seed: number, cases: number, maxElements: number }} settings
 * @returns {Spec[]}
 */
export function drawSpecs({ seed, cases, maxElements }) {
  const random = new Random(seed);
  const verbs = random.dealer([
    ...Object.keys(SEGMENT_VERBS),
    ...Object.keys(DISTANCE_VERBS),
    ...Object.keys(HANDLE_VERBS),
    ...Object.keys(FLOAT_VERBS),
    ...REDUCING_VERBS,
  ]);
  const reducers = random.dealer([
    ...Object.keys(REDUCERS),
    'mean,std,min,max',
    'sum weights',
    'sum skipNaN',
  ]);
  const metrics = random.dealer(Object.keys(METRICS));
  const dtypes = random.dealer(DTYPES);
  const forms = random.dealer([...FORMS, 'async', 'sync']);
  const distributions = random.dealer(DISTRIBUTIONS);

  return Array.from({ length: cases }, () => {
    const verb = verbs();
    if (verb in FLOAT_VERBS) return { verb, ...floatCase(random, FLOAT_VERBS[verb], maxElements), seed };
    const measures = verb in DISTANCE_VERBS || verb === 'pointSet';
    const [drawn, option] = measures
      ? [metrics()]
      : REDUCING_VERBS.includes(verb)
        ? reducers().split(' ')
        : [];
    let op = drawn;
    while (verb === 'pdist' && METRICS[op ?? ''].asymmetric) op = metrics();
    const metric = measures ? METRICS[op ?? ''] : undefined;

    let form = forms();
    while ((form === 'nested' && metric?.dtype) || (form === 'resident' && verb in HANDLE_VERBS))
      form = forms();
    let dtype = metric?.dtype ?? (form === 'nested' ? 'float64' : dtypes());
    while (!takes(dtype, { verb, op, form, option })) dtype = dtypes();

    const elements = drawElements(random, form, maxElements);
    let data = distributions();
    while (data === 'mnist' && (metric?.width || op === 'mahalanobis' || elements < 4 * DIGIT_WIDTH))
      data = distributions();

    const widest = Math.min(op === 'mahalanobis' ? 128 : MAX_WIDTH, elements / 4);
    const anyWidth = drawWidth(random, widest);
    const width =
      verb === 'groups' || verb === 'graph'
        ? 1
        : (metric?.width ?? (data === 'mnist' ? DIGIT_WIDTH : anyWidth));
    const shape = (verb in DISTANCE_VERBS ? distanceShape : segmentShape)(random, verb, elements, width);
    // These forms have two axes.
    if (verb === 'reduce' && ['nested', 'rows', 'strided'].includes(form) && width > 1 && 'size' in shape) {
      return { verb, op, option, dtype, data, form, width, rows: shape.rows * (shape.size ?? 1), seed };
    }
    return { verb, op, option, dtype, data, form, width, ...shape, seed };
  });
}
