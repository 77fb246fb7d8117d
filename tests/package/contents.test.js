import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { CHECKOUT, installed, project, ROOT_TOOLS, run, TOOLS } from './support/project.js';

test('publint finds no fault', async () => {
  const report = await run(project({}), join(TOOLS, '.bin/publint'), '--strict', process.env.SEGDIST_TARBALL);
  expect(report).not.toMatch(/Errors|Warnings/);
});

test('Are The Types Wrong finds no fault', async () => {
  const flags = ['--entrypoints', '.', './sync', '--no-definitely-typed'];
  const report = await run(project({}), join(TOOLS, '.bin/attw'), process.env.SEGDIST_TARBALL, ...flags);
  expect(report).toContain('No problems found');
});

test('the browser bundle is at most 150 kB, minified and gzipped, wasm included', async () => {
  const folder = project({ 'main.js': "export * from 'segdist'; export * as sync from 'segdist/sync';" });
  await run(
    folder,
    join(ROOT_TOOLS, '.bin/esbuild'),
    'main.js',
    '--bundle',
    '--minify',
    '--format=esm',
    '--outfile=bundle.js',
  );
  expect(gzipSync(readFileSync(join(folder, 'bundle.js'))).length).toBeLessThanOrEqual(150000);
});

test('the package brings no other with it', () => {
  const names = readdirSync(join(installed(), '..')).filter((name) => !name.startsWith('.'));
  expect(names).toEqual(['requirer', 'segdist']);
});

test('no lockfile names a registry', async () => {
  const lockfiles = (await run(CHECKOUT, 'git', 'ls-files', '*package-lock.json')).trim().split('\n');
  expect(
    lockfiles.filter((name) => /"resolved": "http/.test(readFileSync(join(CHECKOUT, name), 'utf8'))),
  ).toEqual([]);
});
