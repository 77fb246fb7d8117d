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
export async function runScenario(module, name, ...args) {
  const main = fileURLToPath(new URL('../scenarios/main.js', import.meta.url));
  const argv = ['--expose-gc', main, module, name, JSON.stringify(args)];
  const { stdout } = await promisify(execFile)(process.execPath, argv, { timeout: TIMEOUT_MS });
  return JSON.parse(stdout);
}
