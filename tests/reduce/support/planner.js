// The library module by module, so that a test can see what the planner chose.
import { reduce } from '../../../dist/bundlers/node/reduce/reduce.js';
import { scatter, segment } from '../../../dist/bundlers/node/reduce/segment.js';
import { blocking } from '../../../dist/bundlers/node/runtime/run.js';
import * as api from '../../../dist/bundlers/node/wasm/reduce.js';

export { REDUCERS as TABLE } from '../../../dist/bundlers/node/reduce/reducers.js';
export { upload } from '../../../dist/bundlers/node/sync.js';
export { api };

/** Calls a verb. Gives its result, and the planner's choice for each job, of which a sort's means nothing. */
export function planned(verb, ...args) {
  const choices = [];
  const result = blocking(verb, function* (call) {
    const steps = { reduce, scatter, segment }[verb](call, ...args);
    for (let next = steps.next(); ; next = steps.next()) {
      if (next.done) return next.value;
      if (typeof next.value === 'number') choices.push(api.sd_fold_choice_of(next.value));
      yield next.value;
    }
  })();
  return { result, choices };
}
