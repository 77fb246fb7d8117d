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

test.each([
  ['knn', 110, "export { knn } from 'segdist';"],
  ['scatter', 105, "export { scatter } from 'segdist';"],
  ['everything', 270, "export * from 'segdist'; export * as sync from 'segdist/sync';"],
])('a browser bundle of %s is at most %d kB, minified and gzipped, wasm included', async (_, kB, source) => {
  const folder = project({ 'main.js': source });
  const flags = ['--bundle', '--minify', '--format=esm', '--outfile=bundle.js'];
  await run(folder, join(ROOT_TOOLS, '.bin/esbuild'), 'main.js', ...flags);
  expect(gzipSync(readFileSync(join(folder, 'bundle.js'))).length).toBeLessThanOrEqual(1000 * kB);
});

test('webpack too drops the modules that a program does not use', async () => {
  const folder = project({ 'main.js': "import { knn } from 'segdist'; console.log(knn);" });
  await run(folder, join(TOOLS, '.bin/webpack'), '--mode=production', './main.js');
  const bundle = readFileSync(join(folder, 'dist/main.js'), 'utf8');
  expect([bundle.includes('name:"search"'), bundle.includes('name:"reduce"')]).toEqual([true, false]);
});

test('Vite gives each page that is loaded late its own modules', async () => {
  const folder = project({
    'index.html': '<script type="module">import("./a.js"); import("./b.js");</script>',
    'a.js': "import { knn } from 'segdist'; console.log(knn);",
    'b.js': "import { scatter } from 'segdist'; console.log(scatter);",
  });
  await run(folder, join(TOOLS, '.bin/vite'), 'build');
  const assets = join(folder, 'dist/assets');
  const holding = (module) =>
    readdirSync(assets).find((name) =>
      new RegExp(`name:.${module}.,text`).test(readFileSync(join(assets, name), 'utf8')),
    );
  expect([holding('search'), holding('reduce')]).toEqual([
    expect.stringMatching(/^a-/),
    expect.stringMatching(/^b-/),
  ]);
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
