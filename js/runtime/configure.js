// configure and info.
import { checkKeys, wholeNumber } from '../checks/arguments.js';
import { Errors, shown } from '../checks/errors.js';
import { hasRelaxedSimd, load, reserved, usePrecompiled } from '../engine/engine.js';
import relaxedModule from '../wasm/relaxed.wasm';
import { heap } from './heap.js';
import { setThreadCount, threadCount } from './pool.js';

const MAX_THREADS = 256;
const SETTINGS = new Set(['threads', 'maxMemory', 'wasm']);

/** @param {{ threads?: number, maxMemory?: number, wasm?: WebAssembly.Module }} settings */
export function configure(settings) {
  const errors = new Errors('configure');
  const { threads, maxMemory, wasm: module } = checkKeys(errors, settings, SETTINGS, 'option');
  if (threads !== undefined) wholeNumber(errors, 'threads', threads, 1, MAX_THREADS);
  if (maxMemory !== undefined && maxMemory !== Infinity)
    wholeNumber(errors, 'maxMemory', maxMemory, 0, Infinity);
  if (module !== undefined) {
    if (Object.prototype.toString.call(module) !== '[object WebAssembly.Module]') {
      throw errors.typeError(`wasm is ${shown(module)}, but must be a WebAssembly.Module`);
    }
    if (!WebAssembly.Module.exports(module).some(({ name }) => name === 'sd_job_step')) {
      throw errors.typeError('wasm is another module, but must be compiled from segdist/segdist.wasm');
    }
    usePrecompiled(module);
  }
  if (threads !== undefined) setThreadCount(threads);
  if (maxMemory !== undefined) heap.limit = maxMemory;
}

export function info() {
  load([relaxedModule]);
  return {
    threads: threadCount(),
    relaxedSimd: hasRelaxedSimd,
    memory: { used: heap.used, reserved },
  };
}
