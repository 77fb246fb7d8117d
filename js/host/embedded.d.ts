// scripts/build.js supplies this module.

/** The bundled script of the host's worker. */
export const workerText: string;
