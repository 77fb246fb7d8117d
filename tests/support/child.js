import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { jest } from '@jest/globals';

/** Ends a scenario that hangs. It is generous, for machines that are busy with other work. */
const TIMEOUT_MS = 300_000;
jest.setTimeout(TIMEOUT_MS + 5000);

/**
 * Runs one scenario of a module in tests/scenarios/ in a new process, and gives what it returned.
 * That process has a wasm memory, workers and an event loop of its own.
 */
export function runScenario(module, name, ...args) {
  return runScenarioUnder({}, module, name, ...args);
}

/** The same, with more of Node's `flags`, or a limit on address space in `kibibytes`. */
export async function runScenarioUnder({ flags = [], kibibytes }, module, name, ...args) {
  const main = fileURLToPath(new URL('../scenarios/main.js', import.meta.url));
  const argv = [process.execPath, '--expose-gc', ...flags, main, module, name, JSON.stringify(args)];
  if (kibibytes) argv.unshift('sh', '-c', `ulimit -v ${kibibytes} && exec "$@"`, 'sh');
  const { stdout } = await promisify(execFile)(argv[0], argv.slice(1), { timeout: TIMEOUT_MS });
  return JSON.parse(stdout);
}
