// configure and info.
import { checkKeys, errorsOf, shown, wholeNumber } from '../verbs/options.js';
import { modules, reserved, start, wasm } from './engine.js';
import { heap } from './heap.js';
import { setThreadCount, threadCount } from './pool.js';

const MAX_THREADS = 256;
const SETTINGS = new Set(['threads', 'maxMemory', 'wasm']);

/** @param {{ threads?: number, maxMemory?: number, wasm?: WebAssembly.Module }} settings */
export function configure(settings) {
  const errors = errorsOf('configure');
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
    // Once the kernels run, there is nothing left to compile.
    if (!wasm) modules.module = module;
  }
  if (threads !== undefined) setThreadCount(threads);
  if (maxMemory !== undefined) heap.limit = maxMemory;
}

export function info() {
  start();
  return {
    threads: threadCount(),
    relaxedSimd: modules.relaxed !== undefined,
    memory: { used: heap.used, reserved },
  };
}
