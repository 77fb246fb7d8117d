// Instantiating the kernels over a memory, on any thread.

/**
 * @param {WebAssembly.Module} module
 * @param {WebAssembly.Module | undefined} relaxed the relaxed SIMD kernels, where they compile
 * @param {WebAssembly.Memory} memory
 * @param {(stream: number, first: number, count: number, buffer: number) => number} [readStream]
 */
export function instantiate(module, relaxed, memory, readStream = unreachable) {
  const relaxedKernels = relaxed
    ? new WebAssembly.Instance(relaxed, { env: { memory } }).exports
    : Object.fromEntries(WebAssembly.Module.imports(module).map(({ name }) => [name, unreachable]));
  const { exports } = new WebAssembly.Instance(module, {
    env: { ...relaxedKernels, memory, read_stream: readStream, wrap_angle: wrapAngle },
  });
  return {
    kernels: /** @type {import('./abi.js').Kernels} */ (exports),
    stackPointer: /** @type {WebAssembly.Global} */ (exports.__stack_pointer),
    heapBase: /** @type {number} */ (/** @type {WebAssembly.Global} */ (exports.__heap_base).value),
  };
}

/** @param {number} angle */
function wrapAngle(angle) {
  return Math.atan2(Math.sin(angle), Math.cos(angle));
}

/** @returns {never} */
function unreachable() {
  throw new Error('segdist: a kernel called an import that this thread does not have');
}
