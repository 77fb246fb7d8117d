// The wasm instance of this thread and its memory, made on first use.
import { decode, hasThreads } from '#host';
import { kernelsText, relaxedText } from '#embedded';
import { instantiate } from './instance.js';
import { readStream } from './transfer.js';

const PAGE = 65536;
const INITIAL_PAGES = 32;
const HEADER_BYTES = 2048;
const SHARED_FLAG = 2;
// iOS refuses to reserve the first.
const MAXIMUM_PAGES = [65536, 16384, 4096];

/** @type {import('./abi.js').Kernels} */
export let wasm;
/** @type {WebAssembly.Memory} */
export let memory;
/** The memory's buffer, which growth replaces. @type {ArrayBuffer} */
export let buffer;
/** The bytes of memory that exist, that ever can, and that are not the heap's. */
export let reserved = 0;
export let addressable = MAXIMUM_PAGES[0] * PAGE;
export let heapBase = 0;
/** @type {{ module?: WebAssembly.Module, relaxed?: WebAssembly.Module }} */
export const modules = {};
/** @type {WebAssembly.Global} */
let stack;
let stackTop = 0;

/** @param {boolean} shared */
function createMemory(shared) {
  for (const maximum of MAXIMUM_PAGES) {
    try {
      addressable = maximum * PAGE;
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    } catch (error) {
      if (maximum === MAXIMUM_PAGES.at(-1)) throw error;
    }
  }
  return memory;
}

/**
 * Browsers copy faster into memory that is not shared, so it is shared only where there can be workers.
 * @param {string} text an embedded module, which imports shared memory
 */
function binaryOf(text) {
  const bytes = decode(text);
  if (hasThreads) return bytes;
  // The import's name, and its kind, are followed by its flags.
  const header = String.fromCharCode(...bytes.subarray(0, HEADER_BYTES));
  bytes[header.indexOf('memory\x02') + 7] &= ~SHARED_FLAG;
  return bytes;
}

function compile() {
  let module;
  try {
    module = new WebAssembly.Module(binaryOf(kernelsText));
  } catch (cause) {
    const advice = "allow 'wasm-unsafe-eval', or pass a compiled module to configure({ wasm })";
    throw new Error(`segdist: this host cannot compile WebAssembly SIMD; ${advice}`, { cause });
  }
  const relaxed = binaryOf(relaxedText);
  if (WebAssembly.validate(relaxed)) modules.relaxed = new WebAssembly.Module(relaxed);
  return module;
}

export function start() {
  if (wasm) return;
  const module = modules.module ?? compile();
  // A module from `configure` is the file as it was built.
  memory ??= createMemory(hasThreads || modules.module !== undefined);
  modules.module = module;
  ({
    kernels: wasm,
    stackPointer: stack,
    heapBase,
  } = instantiate(module, modules.relaxed, memory, readStream));
  stackTop = stack.value;
  buffer = memory.buffer;
  reserved = buffer.byteLength;
  if (modules.relaxed) wasm.sd_use_relaxed_simd();
}

/** @param {number} bytes */
export function growTo(bytes) {
  memory.grow(Math.ceil((bytes - reserved) / PAGE));
  buffer = memory.buffer;
  reserved = buffer.byteLength;
}

/** An exception that passes through the kernels skips their epilogues. */
export function unwindStack() {
  stack.value = stackTop;
}
