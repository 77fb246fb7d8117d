// Stands in for js/engine/engine.js: the sanitized kernels, on this thread alone.
/* global RELAXED_SIMD */
import createModule from '../../build/sanitize/kernels.mjs';
import { viewArguments } from '../../js/engine/arguments.js';
import { readStream } from '../../js/engine/streams.js';
import { SD_CONTEXT_BYTES } from '../../js/wasm/core.js';

// The sanitizers name functions by parsing the engine's own stack traces, which Jest would rewrite.
Error.prepareStackTrace = (error, frames) => [error, ...frames].join('\n    at ');

let reported = false;

const module = await createModule({
  // Recording a stack for each allocation would take most of the time.
  ASAN_OPTIONS: 'malloc_context_size=0:quarantine_size_mb=32',
  printErr(line) {
    reported = true;
    process.stderr.write(`${line}\n`);
  },
  readStream: (...request) => readStream(buffer, ...request),
});
const stackTop = module.stackSave();

export const { buffer } = module.HEAPU8;
export const reserved = buffer.byteLength;
export const memory = undefined;
export const compiled = [];

/** Memory of exactly this size. It holds rubbish, so that a kernel which counts on zeros gives itself away. */
export function allocateExactly(bytes) {
  const at = module._memalign(16, bytes);
  module.HEAPU8.fill(0xa5, at, at + bytes);
  return at;
}

export const release = module._free;

const wasm = Object.fromEntries(
  Object.keys(module)
    .filter((name) => name.startsWith('_sd_'))
    .map((name) => [name.slice(1), module[name]]),
);

// The runtime reuses a context for later phases and jobs. That would hide overruns where the context is
// longer than the job needs, and report false ones at the gaps that sd_carve poisoned before. So each
// use of a context gets a new one.
const contexts = new Map();
wasm.sd_context_reset = (context) => {
  release(contexts.get(context) ?? 0);
  contexts.delete(context);
};
wasm.sd_job_step = (job, context) => {
  if (!contexts.has(context)) {
    contexts.set(context, allocateExactly(wasm.sd_job_get(job, SD_CONTEXT_BYTES)));
    module._sd_context_reset(contexts.get(context));
  }
  const more = module._sd_job_step(job, contexts.get(context));
  if (!more) wasm.sd_context_reset(context);
  return more;
};

viewArguments(buffer, wasm.sd_arguments(0));
export const hasRelaxedSimd = RELAXED_SIMD && wasm.sd_enable_relaxed_simd() !== 0;
export const load = () => wasm;
export function usePrecompiled() {}

/** Every call begins here. A sanitizer that has reported still holds its lock, so a second report would hang. */
export function start() {
  if (reported) throw new Error('a sanitizer has reported an error; see above');
}

export function unwindStack() {
  module.stackRestore(stackTop);
}
