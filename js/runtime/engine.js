// The wasm instance of this thread and its memory, made on first use.
import { decode } from '#host';
import { kernelsText, relaxedText } from '#embedded';
import { instantiate } from './instance.js';
import { readStream } from './transfer.js';

const PAGE = 65536;
const INITIAL_PAGES = 32;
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

function createMemory() {
  for (const maximum of MAXIMUM_PAGES) {
    try {
      addressable = maximum * PAGE;
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared: true });
    } catch (error) {
      if (maximum === MAXIMUM_PAGES.at(-1)) throw error;
    }
  }
  return memory;
}

function compile() {
  try {
    modules.module = new WebAssembly.Module(decode(kernelsText));
  } catch (cause) {
    const advice = "allow 'wasm-unsafe-eval', or pass a compiled module to configure({ wasm })";
    throw new Error(`segdist: this host cannot compile WebAssembly SIMD; ${advice}`, { cause });
  }
  const relaxed = decode(relaxedText);
  if (WebAssembly.validate(relaxed)) modules.relaxed = new WebAssembly.Module(relaxed);
  return modules.module;
}

export function start() {
  if (wasm) return;
  const module = modules.module ?? compile();
  memory ??= createMemory();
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
