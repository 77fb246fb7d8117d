import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/**
 * Runs one scenario of a module in tests/scenarios/ in a new process, and gives what it returned.
 * That process has a wasm memory, workers and an event loop of its own.
 */
export async function runScenario(module, name, ...args) {
  const main = fileURLToPath(new URL('../scenarios/main.js', import.meta.url));
  const argv = ['--expose-gc', main, module, name, JSON.stringify(args)];
  const { stdout } = await promisify(execFile)(process.execPath, argv, { timeout: 100_000 });
  return JSON.parse(stdout);
}
