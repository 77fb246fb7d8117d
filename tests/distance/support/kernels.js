// The verbs with a kernel of the test's choice, and the sizes at which the kernels change their ways.
import { readFileSync } from 'node:fs';
import { measure } from '../../../dist/bundlers/node/distance/pairwise.js';
import { readSides } from '../../../dist/bundlers/node/distance/sides.js';
import { blocking } from '../../../dist/bundlers/node/runtime/run.js';
import { deliver, makeResult } from '../../../dist/bundlers/node/tensor/results.js';
import * as constants from '../../../dist/bundlers/node/wasm/distance.js';
import { SD_CONDENSED, SD_FULL, SD_PAIRED, SD_SYMMETRIC } from '../../../dist/bundlers/node/wasm/pairwise.js';

/** The names in sd_distance_kernel, without their prefix. */
export const KERNELS = Object.keys(constants)
  .filter((name) => /_(TILES|PAIRS)$/.test(name))
  .map((name) => name.slice('SD_'.length));

const SOURCES = [
  'gemm/gemm.h',
  'distance/pairs.h',
  'distance/kernels/kernels.h',
  'distance/plan.c',
  'pairwise/plan.c',
];

/** The enumerators of those files that are plain numbers. */
export const SIZES = Object.fromEntries(
  SOURCES.flatMap((file) => {
    const source = readFileSync(new URL(`../../../src/${file}`, import.meta.url), 'utf8');
    return [...source.matchAll(/\b([A-Z_]+) = (\d+)\s*[,}]/g)].map(([, name, size]) => [name, Number(size)]);
  }),
);

/** Each size, and those on either side of it. */
export function around(...sizes) {
  if (!sizes.every(Number.isInteger)) throw new Error(`${sizes} has a size that the sources do not define`);
  return [...new Set(sizes.flatMap((size) => [size - 1, size, size + 1]))].filter((size) => size > 0);
}

/** cdist, pdist and pairedDistances, forced to take `kernel` if they can. `ran` collects what they did take. */
export function verbsWith(kernel) {
  const ran = new Set();
  const verb = (describe) =>
    blocking('test', function* (call, x, y, metric, options = {}) {
      const sides = readSides(call, ['x', x], ['y', y, true], metric, options);
      const [form, shape] = describe(sides);
      const result = makeResult(call, shape, sides.space.dtype);
      // Left to itself, a small call skips the Cholesky factor that tiles need.
      if (kernel) yield* sides.space.prepare(call);
      const chosen = yield* measure(call, sides, form, result.at, constants[`SD_${kernel}`]);
      ran.add(KERNELS.find((name) => constants[`SD_${name}`] === chosen));
      return yield* deliver(call, result);
    });
  const condensed = verb(({ x }) => [SD_CONDENSED, [(x.count * (x.count - 1)) / 2]]);
  return {
    ran,
    cdist: verb(({ metric, x, y }) => [
      x === y && metric.symmetric ? SD_SYMMETRIC : SD_FULL,
      [x.count, y.count],
    ]),
    pdist: (x, metric, options) => condensed(x, x, metric, options),
    pairedDistances: verb(({ x, y }) => [SD_PAIRED, [x.isVector ? y.count : x.count]]),
  };
}

/** The kernel that cdist takes for a problem. */
export function kernelFor({ x, y, metric, options }, forced) {
  const { cdist, ran } = verbsWith(forced);
  cdist(x, y, metric, options);
  return [...ran][0];
}
