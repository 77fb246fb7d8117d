import { join } from 'node:path';
import { expected } from '../browser/support/exercise.js';
import { IMPORTS, IN_BROWSER, IN_NODE, MIXED, nodeModule, nodeScript, REQUIRES } from './support/programs.js';
import { node, project, ROOT_TOOLS, run, TOOLS } from './support/project.js';

test.each([
  ['import', 'main.mjs', nodeModule(IMPORTS)],
  ['require', 'main.cjs', nodeScript],
  ['import and require together, as one runtime,', 'main.mjs', nodeModule(MIXED)],
])('%s can use threads', async (_, name, source) => {
  expect(await node(project({ [name]: source }), name)).toEqual(expected(2));
});

test('a program given on the command line can use threads', async () => {
  expect(await node(project({}), '--input-type=module', '--eval', nodeModule(IMPORTS))).toEqual(expected(2));
});

test('a worker thread can use threads of its own', async () => {
  const folder = project({
    'main.cjs': "new (require('node:worker_threads').Worker)('./worker.mjs');",
    'worker.mjs': nodeModule(IMPORTS),
  });
  expect(await node(folder, 'main.cjs')).toEqual(expected(2));
});

test.each(['esm', 'cjs'])(
  'a minified esbuild bundle for Node, in %s, has one runtime and threads',
  async (format) => {
    const folder = project({ 'main.js': nodeModule(MIXED) });
    const bundle = format === 'esm' ? 'bundle.mjs' : 'bundle.cjs';
    const flags = ['--bundle', '--minify', '--platform=node', `--format=${format}`, `--outfile=${bundle}`];
    await run(folder, join(ROOT_TOOLS, '.bin/esbuild'), 'main.js', ...flags);
    expect(await node(folder, bundle)).toEqual(expected(2));
  },
);

test('a webpack bundle for Node has threads', async () => {
  const folder = project({ 'main.js': nodeModule(IMPORTS) });
  await run(folder, join(TOOLS, '.bin/webpack'), '--mode=production', '--target=node', './main.js');
  expect(await node(folder, 'dist/main.js')).toEqual(expected(2));
});

/** Whether default Jest passes a test that the outcome of `program` is that for so many threads. */
async function passesInJest(environment, opening, program, threads) {
  const folder = project({
    'user.test.js': `${opening}
      test('runs', async () => expect(await ${program}).toEqual(${JSON.stringify(expected(threads))}), 60000);`,
  });
  const report = await node(folder, join(ROOT_TOOLS, 'jest/bin/jest.js'), `--env=${environment}`, '--json');
  return report.numPassedTests === 1;
}

test.each(['node', 'jsdom'])('default Jest can use threads in its %s environment', async (environment) => {
  const opening = `const { Worker } = require('node:worker_threads'); ${REQUIRES}`;
  expect(await passesInJest(environment, opening, IN_NODE, 2)).toBe(true);
});

test('the CommonJS build for browsers works in jsdom, with one thread', async () => {
  const dist = '../node_modules/segdist/dist/browser';
  const opening = `const segdist = require('${dist}/index.cjs'); const sync = require('${dist}/sync.cjs');`;
  expect(await passesInJest('jsdom', opening, IN_BROWSER, 1)).toBe(true);
});

test('configure({ wasm }) takes the exported module where bytes cannot be compiled', async () => {
  const opening = `${IMPORTS}
    import { readFileSync } from 'node:fs';
    import { createRequire } from 'node:module';
    const bytes = readFileSync(createRequire(import.meta.url).resolve('segdist/segdist.wasm'));
    const wasm = new WebAssembly.Module(bytes);
    WebAssembly.Module = new Proxy(WebAssembly.Module, { construct() { throw new Error('refused'); } });
    segdist.configure({ wasm });`;
  expect(await node(project({ 'main.mjs': nodeModule(opening) }), 'main.mjs')).toEqual(expected(2));
});

test('importing compiles nothing, and adds no global or process handler', async () => {
  const source = `
    const state = () => [Object.getOwnPropertyNames(globalThis), process.eventNames().map(String)];
    WebAssembly.Module = WebAssembly.Memory = undefined;
    const before = state();
    require('segdist');
    console.log(JSON.stringify([before, state()]));`;
  const [before, after] = await node(project({ 'main.cjs': source }), 'main.cjs');
  expect(after).toEqual(before);
});
