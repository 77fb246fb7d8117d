// scripts/build.js supplies this module.

/** The bundled script of the host's worker. */
export const workerText: string;
/** The byte for which each place in a browser's embedded text stands. */
export const alphabet: number[];
