// The kernels against general-purpose tensor libraries.
import { compareWithPeers } from '../race/compare.js';
import { ROWS } from '../race/rows.js';

/** @param {import('../main.js').Settings} settings */
export const run = (settings) => compareWithPeers(ROWS, settings);
