// Splits the linked kernels into a module for each folder of src/. The modules share core's memory,
// stack pointer and function table, through which they call each other.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// With reference types too, wasm-split would make a table for each module, and a trampoline for each
// function pointer.
const FEATURES = ['simd', 'relaxed-simd', 'threads', 'bulk-memory', 'nontrapping-float-to-int'].map(
  (name) => `--enable-${name}`,
);

/** @type {(program: string, ...args: string[]) => string} */
const run = (program, ...args) => execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 28 });

/** @param {string} object the path of an object file; those of libc and the linker count as core's */
function moduleOf(object) {
  return /src\/(\w+)\//.exec(object)?.[1] ?? 'core';
}

/**
 * The names of the functions of each module but core.
 * @param {string} linked
 * @param {string} map the linker's, which lists the functions in order with their object files
 */
export function functionsByModule(linked, map) {
  const code = readFileSync(map, 'utf8').split(/ (?:CODE|DATA)\n/)[1];
  const owners = [...code.matchAll(/(\S+):\(/g)].map(([, object]) => moduleOf(object));
  // Imported functions come first.
  const names = run('wasm-opt', '--quiet', ...FEATURES, '--print-function-map', linked)
    .trim()
    .split('\n')
    .slice(-owners.length);
  /** @type {Map<string, string[]>} */
  const functions = new Map([...new Set(owners)].map((owner) => [owner, []]));
  owners.forEach((owner, i) => functions.get(owner)?.push(names[i].replace(/^\d+:/, '')));
  functions.delete('core');
  return functions;
}

/**
 * The bytes of each module in `functions`, and of core, which is all the rest.
 * @param {string} linked
 * @param {Map<string, string[]>} functions
 * @param {{ scratch: string, names: boolean }} options
 */
export function split(linked, functions, { scratch, names }) {
  mkdirSync(scratch, { recursive: true });
  const manifest = join(scratch, 'manifest.txt');
  writeFileSync(manifest, [...functions].map((entry) => `${entry.flat().join('\n')}\n`).join('\n'));
  const outputs = ['--out-prefix', `${scratch}/`, '--output', join(scratch, 'core.wasm')];
  const flags = ['--multi-split', ...FEATURES, ...(names ? ['--debuginfo'] : [])];
  run('wasm-split', linked, '--manifest', manifest, ...flags, ...outputs);
  return new Map(
    ['core', ...functions.keys()].map((name) => [name, readFileSync(join(scratch, `${name}.wasm`))]),
  );
}

/**
 * For each module but core, itself and all the others that it may come to call.
 * @param {string[]} objects
 */
export function dependenciesOf(objects) {
  const symbols = [
    ...run('llvm-nm', '--portability', '--print-file-name', '--extern-only', ...objects).matchAll(
      /^(\S+): (\S+) (\w)/gm,
    ),
  ].map(([, object, name, kind]) => ({ module: moduleOf(object), name, defined: kind !== 'U' }));
  const homes = new Map(symbols.filter(({ defined }) => defined).map(({ name, module }) => [name, module]));
  /** @param {string} first */
  const reachedFrom = (first) => {
    const reached = new Set([first]);
    for (const caller of reached) {
      for (const { module, name } of symbols) if (module === caller) reached.add(homes.get(name) ?? 'core');
    }
    reached.delete('core');
    return [...reached].sort();
  };
  return new Map([...new Set(homes.values())].map((module) => [module, reachedFrom(module)]));
}
