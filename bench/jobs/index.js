// Whole jobs: from the data as a user holds it to the result, beside the libraries made for each.

/**
 * @typedef {object} Job
 * @property {number} target the speed-up over the best peer
 * @property {() => any} input
 * @property {Record<string, (input: any) => any>} contenders each sets up, and gives the function to time,
 *   or a time in ms that it took earlier
 * @property {(result: any, input: any) => unknown} check throws unless the result is right
 */

/** The files of this folder that have jobs, with their titles. */
export const FAMILIES = {
  vectors: 'Vector search',
  spatial: 'Maps and point clouds',
  tables: 'Grouped statistics',
  networks: 'Graph networks',
};

/** @type {(family: string) => Promise<Record<string, Job>>} */
export const jobsOf = async (family) => (await import(`./${family}.js`)).JOBS;
