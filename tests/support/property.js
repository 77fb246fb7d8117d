import { inspect } from 'node:util';
import fc from 'fast-check';
import * as promising from 'segdist';
import * as blocking from 'segdist/sync';
import { bitMismatch, mismatch } from './compare.js';
import { withHandles } from './entries.js';
import { createRandom } from './random.js';

/** Rows for `test.each`: a name, about how many elements a case has at most, and how many cases to run. */
export const SCALES = [
  ['tiny inputs', 60, 250],
  ['inputs of several pieces', 3000, 100],
  ['inputs of several blocks', 80_000, 12],
];

/** Runs a check with each of so many generators, which `seed` decides. */
export function forSeeds(numRuns, check, seed = 1) {
  const seeds = fc.noBias(fc.noShrink(fc.integer()));
  return fc.assert(
    fc.asyncProperty(seeds, (each) => check(createRandom(each))),
    { seed, numRuns },
  );
}

/** Checks random cases (see cases.js) against the reference, and the two entry points against each other. */
export function checkCases(makeCase, budget, numRuns) {
  const check = (random) =>
    withHandles(async (hold) => {
      const { verb, args, expected } = makeCase(random, budget, hold);
      const result = blocking[verb](...args);
      const fault = mismatch(result, expected()) ?? bitMismatch(await promising[verb](...args), result);
      expect(
        fault && `${fault}, in ${verb} of ${inspect(args, { maxArrayLength: 8, depth: 4 })}`,
      ).toBeUndefined();
    });
  return forSeeds(numRuns, check, budget);
}
