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

/** Checks random cases (see cases.js) against the reference, and the two entry points against each other. */
export function checkCases(makeCase, budget, numRuns) {
  const property = fc.asyncProperty(fc.noBias(fc.noShrink(fc.integer())), (seed) =>
    withHandles(async (hold) => {
      const { verb, args, expected } = makeCase(createRandom(seed), budget, hold);
      const result = blocking[verb](...args);
      const fault = mismatch(result, expected()) ?? bitMismatch(await promising[verb](...args), result);
      expect(
        fault && `${fault}, in ${verb} of ${inspect(args, { maxArrayLength: 8, depth: 4 })}`,
      ).toBeUndefined();
    }),
  );
  return fc.assert(property, { seed: budget, numRuns });
}
