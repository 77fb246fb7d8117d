// Running the examples, and other programs that use the built package.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, jest } from '@jest/globals';

export const ROOT = new URL('../../', import.meta.url);

/** What a Node process prints, run from the root of the checkout. */
export async function node(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: fileURLToPath(ROOT) });
  return stdout;
}

/** What a file of examples/ exports. It runs in silence. */
export async function example(name) {
  const spies = ['log', 'table'].map((method) => jest.spyOn(console, method).mockImplementation(() => {}));
  try {
    return await import(`../../examples/${name}`);
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}

export const near = (value) => (Array.isArray(value) ? value.map(near) : expect.closeTo(value, 6));
