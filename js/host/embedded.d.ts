// scripts/build.js supplies this module.

/** js/wasm/segdist.wasm, as text for the host's `decode`. */
export const kernelsText: string;
/** js/wasm/relaxed.wasm, likewise. */
export const relaxedText: string;
/** The bundled script of the host's worker. */
export const workerText: string;
