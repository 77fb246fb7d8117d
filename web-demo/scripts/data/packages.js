// Finding the data files inside installed packages.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/**
 * @param {string} name a package, whose entry point is one folder below its root
 * @param {string} path
 */
export function pathIn(name, path) {
  return fileURLToPath(new URL(`../${path}`, import.meta.resolve(name)));
}

/** @type {typeof pathIn} */
export const readFrom = (name, path) => readFileSync(pathIn(name, path), 'utf8');
