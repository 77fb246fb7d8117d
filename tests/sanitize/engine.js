// Stands in for js/runtime/engine.js: the sanitized kernels, on this thread alone.
/* global RELAXED_SIMD */
import createModule from '../../build/sanitize/kernels.mjs';
import { LANE_BYTES } from '../../js/runtime/abi.js';
import { readStream } from '../../js/runtime/transfer.js';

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
  readStream: (...request) => readStream(...request),
});
const stackTop = module.stackSave();

export const { buffer } = module.HEAPU8;
export const reserved = buffer.byteLength;
export const memory = undefined;
export const modules = { relaxed: RELAXED_SIMD ? {} : undefined };

/** Memory of exactly this size. It holds rubbish, so that a kernel which counts on zeros gives itself away. */
export function allocateExactly(bytes) {
  const at = module._memalign(16, bytes);
  module.HEAPU8.fill(0xa5, at, at + bytes);
  return at;
}

export const release = module._free;

export const wasm = Object.fromEntries(
  Object.keys(module)
    .filter((name) => name.startsWith('_sd_'))
    .map((name) => [name.slice(1), module[name]]),
);

// The runtime reuses a lane for later phases and jobs. That would hide overruns where the lane is
// longer than the job needs, and report false ones at the gaps that sd_carve poisoned before. So each
// use of a lane gets a new one.
const lanes = new Map();
wasm.sd_lane_reset = (lane) => {
  release(lanes.get(lane) ?? 0);
  lanes.delete(lane);
};
wasm.sd_job_step = (job, lane) => {
  if (!lanes.has(lane)) {
    lanes.set(lane, allocateExactly(wasm.sd_job_get(job, LANE_BYTES)));
    module._sd_lane_reset(lanes.get(lane));
  }
  const more = module._sd_job_step(job, lanes.get(lane));
  if (!more) wasm.sd_lane_reset(lane);
  return more;
};

if (RELAXED_SIMD) wasm.sd_use_relaxed_simd();

/** Every call begins here. A sanitizer that has reported still holds its lock, so a second report would hang. */
export function start() {
  if (reported) throw new Error('a sanitizer has reported an error; see above');
}

export function unwindStack() {
  module.stackRestore(stackTop);
}
