// The race again, with each large row at a shape drawn from the seed, and about as much work.
import { Random } from '../data/random.js';
import { compareWithPeers } from '../race/compare.js';
import { ROWS } from '../race/rows.js';
import { labelOf } from '../workloads/index.js';

/** @import { Settings } from '../main.js' */
/** @import { Row } from '../race/rows.js' */

const MAX_DISTANCES = 8e6;

/** The peers' unrolled loops need multiples. @type {(count: number, unit: number) => number} */
const roundUp = (count, unit) => Math.ceil(count / unit) * unit;

/**
 * @param {Random} random
 * @param {Row['spec']} spec
 * @returns {Partial<Row['spec']>}
 */
function drawShape(random, { verb, queries = 1, rows, width, size }) {
  if (verb === 'reduce') {
    const columns = roundUp(random.magnitude(4, 5e4), 8);
    const others = roundUp((rows * width * (size ?? 1)) / columns, 4);
    return size ? { size: others, rows: columns } : { rows: others, width: columns };
  }
  if (verb === 'cdist') {
    const drawn = { queries: roundUp(random.magnitude(30, 5000), 4), width: random.magnitude(16, 1024) };
    const pairs = Math.min((queries * rows * width) / drawn.width, MAX_DISTANCES);
    return { ...drawn, rows: roundUp(pairs / drawn.queries, 4) };
  }
  const columns = width === 1 ? 1 : random.magnitude(width / 12, width * 4);
  const drawn = { rows: Math.round(rows * Math.min(width / columns, 4)), width: columns };
  if (verb === 'knn') return { ...drawn, queries: queries > 1 ? random.magnitude(8, queries) : 1 };
  return { ...drawn, size: Math.ceil(drawn.rows / random.magnitude(5, width === 1 ? 1e5 : 200)) };
}

/** @param {Settings} settings */
export async function run(settings) {
  const random = new Random(settings.seed);
  const drawn = Object.values(ROWS)
    .filter(({ small }) => !small)
    .map((row) => ({ ...row, spec: { ...row.spec, ...drawShape(random, row.spec) } }));
  const labelled = drawn.map((row) => [labelOf({ ...row.spec, seed: settings.seed }), row]);
  await compareWithPeers(Object.fromEntries(labelled), settings);
}
