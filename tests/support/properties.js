// fast-check over problems of distances and search, with a fixed seed.
import fc from 'fast-check';
import { createProblem, DATA_KINDS } from './rows.js';

const between = ([min, max]) => fc.noBias(fc.integer({ min, max }));

/** Calls `check` on `runs` problems. `m`, `n` and `width` are ranges, as [least, most]. */
export function forProblems({ metric, dtype, m, n, width, runs, kinds = DATA_KINDS }, check) {
  const descriptions = fc.record({
    seed: fc.noShrink(between([0, 2 ** 30])),
    kind: fc.noShrink(fc.noBias(fc.constantFrom(...kinds))),
    m: between(m),
    n: between(n),
    width: between(width),
  });
  // Each metric and dtype draws problems of its own.
  const seed = [...`${metric}${dtype}${m}${n}`].reduce(
    (hash, char) => (hash * 31 + char.charCodeAt(0)) | 0,
    0,
  );
  fc.assert(
    fc.property(descriptions, (description) => void check(createProblem({ ...description, metric, dtype }))),
    { seed, numRuns: runs, includeErrorInReport: true },
  );
}

/** Calls `check` on the problem of each description, and names the one that fails. */
export function forEachProblem(common, descriptions, check) {
  descriptions.forEach((own, seed) => {
    const description = { seed, ...common, ...own };
    try {
      check(createProblem(description));
    } catch (cause) {
      throw new Error(`${JSON.stringify(description)}: ${cause.message}`, { cause });
    }
  });
}
