// Small projects that use the installed package, and running tools in them.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const CHECKOUT = fileURLToPath(new URL('../../..', import.meta.url));
export const ROOT_TOOLS = join(CHECKOUT, 'node_modules');
export const TOOLS = join(CHECKOUT, 'tests/package/node_modules');

/** The folder of the installed package. */
export const installed = () => join(process.env.SEGDIST_HOME, 'node_modules/segdist');

export function write(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

/** A new folder with these files, from which the installed package resolves. */
export function project(files) {
  return write(mkdtempSync(join(process.env.SEGDIST_HOME, 'project-')), { 'package.json': '{}', ...files });
}

/** The output of a command that must succeed. It inherits none of npm's or Jest's settings. */
export async function run(cwd, command, ...args) {
  const inherited = /^(npm_(package|lifecycle|config_(local_)?prefix)|JEST_|NODE_ENV)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  // Neither Deno nor Bun is to call home.
  Object.assign(env, { DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' });
  try {
    return (await promisify(execFile)(command, args, { cwd, env, timeout: 280000 })).stdout;
  } catch (error) {
    error.message += error.stdout;
    throw error;
  }
}

/** The JSON that Node prints. It must end by itself, so idle workers must not keep it alive. */
export async function node(cwd, ...args) {
  return JSON.parse(await run(cwd, process.execPath, ...args));
}
