// The library as separate modules, which lets a test reach the planner. It has a memory of its own.
import { planner } from '../../../dist/bundlers/node/search/search.js';
import * as constants from '../../../dist/bundlers/node/wasm/search.js';

export * as planned from '../../../dist/bundlers/node/sync.js';

const METHODS = ['SCAN_PAIRS', 'SCAN_TILES', 'SCAN_PREFILTER', 'KD_TREE', 'PARTITIONS'];

/** The name of the method that the last search of `planned` took. */
export const chosenMethod = () => METHODS.find((name) => constants[`SD_${name}`] === planner.chosen);

/** Runs `body`, with the planner taking this method wherever it can serve. */
export function withMethod(name, body) {
  planner.forced = constants[`SD_${name}`];
  try {
    return body();
  } finally {
    planner.forced = constants.SD_CHEAPEST;
  }
}
