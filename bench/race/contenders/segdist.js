// segdist, through the same calls that the other suites time.
import * as asyncApi from 'segdist';
import * as syncApi from 'segdist/sync';
import { disposeAll } from '../../measure/session.js';
import { ROWS } from '../rows.js';

/** @param {number} threads */
export function setUp(threads) {
  asyncApi.configure({ threads });
}

const dataOf = (/** @type {any} */ result) => (result.indices ?? result).data;

/** @type {import('../problem.js').Recipe} */
function recipe({ workload: { tensors, prepare, call }, small, k }) {
  /** @type {any[] | undefined} */
  let handles;
  return {
    e2e: small
      ? () => dataOf(call(syncApi, prepare(tensors, false), {}))
      : async () => {
          // The peers start from edge lists, so building a graph is timed here.
          const args = prepare(tensors, false);
          const result = await call(asyncApi, args, {});
          disposeAll(args);
          return dataOf(result);
        },
    async resident(download) {
      handles ??= prepare(tensors, true);
      // In a search only the points are resident, as with the peers.
      if (k) return dataOf(await call(asyncApi, [tensors[0], handles[1]], {}));
      const result = await call(asyncApi, handles, { keep: true });
      const data = download ? result.download().data : undefined;
      result.dispose();
      return data;
    },
  };
}

/** @type {import('../problem.js').Recipes} */
export const recipes = Object.fromEntries(
  Object.values(ROWS).map(({ spec }) => [`${spec.verb} ${spec.op}`, { call: recipe }]),
);
