// This thread's wasm modules and their one memory. Each module is compiled on first use.
import { decode, hasThreads } from '#host';
import coreModule from '../wasm/core.wasm';
import { viewArguments } from './arguments.js';
import { instantiate, link } from './instance.js';
import { readStream } from './streams.js';

/** @import { Kernels } from './instance.js' */

/**
 * @typedef {object} EmbeddedModule
 * @property {string} name
 * @property {string} text its bytes, for the host's `decode`
 * @property {number} flagsAt where in them the flags of its imported memory are
 */

const PAGE = 65536;
const INITIAL_PAGES = 32;
const SHARED_FLAG = 2;
// iOS refuses to reserve the first.
const MAXIMUM_PAGES = [65536, 16384, 4096];

/** @type {WebAssembly.Memory} */
export let memory;
/** The memory's buffer, which growth replaces. @type {ArrayBuffer} */
export let buffer;
/** The bytes of memory that exist, that ever can, and that are not the heap's. */
export let reserved = 0;
export let addressable = MAXIMUM_PAGES[0] * PAGE;
export let heapBase = 0;
/** The modules in use, core first, for workers to instantiate too. @type {WebAssembly.Module[]} */
export const compiled = [];
export let hasRelaxedSimd = false;

/** All the modules in one, from `configure`. @type {WebAssembly.Module | undefined} */
let precompiled;
/** @type {Set<EmbeddedModule>} */
const loaded = new Set();
/** @type {Kernels} */
let kernels;
/** @type {WebAssembly.Global} */
let stack;
let stackTop = 0;

/** @param {boolean} shared */
function createMemory(shared) {
  let cause;
  for (const maximum of MAXIMUM_PAGES) {
    try {
      addressable = maximum * PAGE;
      return new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum, shared });
    } catch (error) {
      cause = error;
    }
  }
  const remedy = 'raise the limit (ulimit -v) to 12 GB or more, or run Node with --disable-wasm-trap-handler';
  throw new RangeError(`segdist: too little address space is free for a WebAssembly memory; ${remedy}`, {
    cause,
  });
}

/**
 * Browsers copy faster into memory that is not shared, so it is shared only where there can be workers.
 * @param {EmbeddedModule} module
 */
function binaryOf({ text, flagsAt }) {
  const bytes = decode(text);
  if (!hasThreads) bytes[flagsAt] &= ~SHARED_FLAG;
  return bytes;
}

/** @param {Uint8Array<ArrayBuffer>} bytes */
function compile(bytes) {
  try {
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    const advice = "allow 'wasm-unsafe-eval', or pass a compiled module to configure({ wasm })";
    throw new Error(`segdist: this host cannot compile WebAssembly SIMD; ${advice}`, { cause });
  }
}

function viewMemory() {
  buffer = memory.buffer;
  reserved = buffer.byteLength;
  viewArguments(buffer, kernels.sd_arguments(0));
}

export function start() {
  if (kernels) return;
  const core = precompiled ?? compile(binaryOf(coreModule));
  // A precompiled module is the file as it was built, which imports shared memory.
  memory ??= createMemory(hasThreads || precompiled !== undefined);
  ({
    kernels,
    stackPointer: stack,
    heapBase,
  } = instantiate(core, memory, (stream, first, count, room) =>
    readStream(buffer, stream, first, count, room),
  ));
  compiled.push(core);
  stackTop = stack.value;
  viewMemory();
}

/**
 * Has `start` use a module that holds all the others. It is too late once anything has run.
 * @param {WebAssembly.Module} module
 */
export function usePrecompiled(module) {
  if (!kernels) precompiled = module;
}

/** @param {EmbeddedModule} embedded */
function add(embedded) {
  const bytes = binaryOf(embedded);
  const isRelaxed = embedded.name === 'relaxed';
  if (isRelaxed && !WebAssembly.validate(bytes)) return;
  const module = compile(bytes);
  link(module, kernels);
  compiled.push(module);
  if (isRelaxed) hasRelaxedSimd = kernels.sd_enable_relaxed_simd() !== 0;
}

/**
 * Makes the functions of some modules callable.
 * @param {EmbeddedModule[]} modules
 */
export function load(modules) {
  start();
  for (const module of precompiled ? [] : modules) {
    if (!loaded.has(module)) add(module);
    loaded.add(module);
  }
  return kernels;
}

/** @param {number} bytes */
export function growTo(bytes) {
  memory.grow(Math.ceil((bytes - reserved) / PAGE));
  viewMemory();
}

/** An exception that passes through the kernels skips their epilogues. */
export function unwindStack() {
  stack.value = stackTop;
}
