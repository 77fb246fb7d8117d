// The words of shared memory through which a worker is told what to do.

export const STATE = 0;
export const JOB = 1;
export const CONTEXT = 2;
/** Set to make the worker pause after its present step. */
export const STOP = 3;
/** Set if the worker is to post a message when it stops. */
export const TELL = 4;
/** Counts steps, to tell a slow worker from a dead one. */
export const PULSE = 5;
/** How many modules the worker has been sent, beside core. */
export const MODULES = 6;
export const CONTROL_WORDS = 16;

// STATE goes STARTING, then round IDLE, OFFERED, RUNNING, PAUSED or FINISHED, and at last to GONE.
export const STARTING = 0;
export const IDLE = 1;
export const OFFERED = 2;
export const RUNNING = 3;
export const PAUSED = 4;
export const FINISHED = 5;
export const GONE = 6;
/** It failed within a context, which is then void. */
export const FAILED = 7;

/**
 * @typedef {object} WorkerSetup
 * @property {WebAssembly.Module} core
 * @property {WebAssembly.Memory} memory
 * @property {number} control the address of the words, which is also the top of its stack
 */

/**
 * A thread, whatever the host.
 * @typedef {object} Thread
 * @property {(module: WebAssembly.Module) => void} send
 * @property {(busy: boolean) => void} keepAlive
 * @property {() => void} terminate
 */
