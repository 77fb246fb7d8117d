import { bestTime } from '../measure/timing.js';
import { makeCheck, makeProblem } from '../race/problem.js';

/** @import { Spec } from '../workloads/index.js' */

/**
 * A contender's best time in each mode, over its recipes for one row. A recipe that fails is left out, and named.
 * @param {{ name: string, spec: Spec, small: boolean, modes: ('e2e' | 'resident')[], threads: number, budgetMs: number }} input
 */
export async function probe({ name, spec, small, modes, threads, budgetMs }) {
  const { setUp, recipes } = await import(`../race/contenders/${name}.js`);
  await setUp?.(threads);
  const problem = await makeProblem(spec, small);
  const checkAnswer = makeCheck(problem);
  /** @type {Record<string, { ms: number, recipe: string }>} */
  const best = {};
  const failures = [];
  for (const [recipe, makeSolver] of Object.entries(recipes[`${spec.verb} ${spec.op}`])) {
    try {
      const solver = await makeSolver(problem);
      for (const mode of modes.filter((each) => solver?.[each])) {
        const check = async () => checkAnswer((await solver[mode](true)) ?? (await solver.e2e()));
        await check();
        const ms = await bestTime(solver[mode], budgetMs);
        await check();
        if (ms < (best[mode]?.ms ?? Infinity)) best[mode] = { ms, recipe };
      }
      await solver?.free?.();
    } catch (error) {
      failures.push(`${name} (${recipe}): ${error}`);
    }
  }
  return { best, failures };
}
