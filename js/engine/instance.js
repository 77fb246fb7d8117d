// Instantiating the modules over one memory, on any thread.

/**
 * The functions of every module. They are core's exports, and trap until their module is linked.
 * @typedef {Record<string, (...args: number[]) => number>} Kernels
 */

/** @typedef {(stream: number, first: number, count: number, buffer: number) => number} ReadStream */

/**
 * @param {WebAssembly.Module} core
 * @param {WebAssembly.Memory} memory
 * @param {ReadStream} [readStream]
 */
export function instantiate(core, memory, readStream) {
  const { exports } = new WebAssembly.Instance(core, {
    env: { memory, read_stream: readStream ?? unreachable },
  });
  return {
    kernels: /** @type {Kernels} */ (exports),
    stackPointer: /** @type {WebAssembly.Global} */ (exports.__stack_pointer),
    heapBase: /** @type {number} */ (/** @type {WebAssembly.Global} */ (exports.__heap_base).value),
  };
}

/**
 * Puts a module's functions in core's table.
 * @param {WebAssembly.Module} module
 * @param {Kernels} kernels
 */
export function link(module, kernels) {
  new WebAssembly.Instance(module, { '': kernels });
}

/** @returns {never} */
function unreachable() {
  throw new Error('segdist: a kernel called an import that this thread does not have');
}
