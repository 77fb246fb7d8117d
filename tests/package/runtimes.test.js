// The installed package in runtimes other than Node and browsers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expected } from '../browser/support/exercise.js';
import { IMPORTS, IN_BROWSER, nodeModule } from './support/programs.js';
import { node, project, ROOT_TOOLS, run, TOOLS } from './support/project.js';

test.each([
  ['bun', ['--no-install']],
  ['deno', ['run', '--allow-read', '--allow-sys', '--allow-env']],
])('%s can use threads', async (runtime, flags) => {
  const folder = project({ 'main.mjs': nodeModule(IMPORTS) });
  const printed = await run(folder, join(TOOLS, '.bin', runtime), ...flags, 'main.mjs');
  expect(JSON.parse(printed)).toEqual(expected(2));
});

test('segdist.wasm resolves with the query that edge bundlers want', async () => {
  const source = "console.log(JSON.stringify(import.meta.resolve('segdist/segdist.wasm?module')))";
  expect(await node(project({ 'main.mjs': source }), 'main.mjs')).toMatch(
    /\/js\/wasm\/segdist\.wasm\?module$/,
  );
});

/** Runs `body(url)` against a workerd on loopback whose every request runs `exercise`. */
async function withWorkerd(compatibilityDate, body) {
  const folder = project({
    'main.js': `${IMPORTS} import wasm from './segdist.wasm';
      segdist.configure({ wasm });
      export default { fetch: async () => Response.json(await ${IN_BROWSER}) };`,
    'config.capnp': `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [(name = "main", worker = (compatibilityDate = "${compatibilityDate}", modules = [
          (name = "bundle.js", esModule = embed "bundle.js"), (name = "segdist.wasm", wasm = embed "segdist.wasm")]))],
        sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);`,
  });
  copyFileSync(createRequire(`${folder}/`).resolve('segdist/segdist.wasm'), join(folder, 'segdist.wasm'));
  const flags = ['--bundle', '--format=esm', '--conditions=workerd', '--external:./segdist.wasm'];
  await run(folder, join(ROOT_TOOLS, '.bin/esbuild'), 'main.js', ...flags, '--outfile=bundle.js');
  const workerd = createRequire(import.meta.url)('workerd').default;
  const server = spawn(workerd, ['serve', 'config.capnp', '--control-fd=3'], {
    cwd: folder,
    stdio: ['ignore', 'inherit', 'inherit', 'pipe'],
  });
  try {
    const { port } = JSON.parse(await once(server.stdio[3], 'data'));
    await body(`http://127.0.0.1:${port}`);
  } finally {
    server.kill('SIGKILL');
  }
}

// The first date is before workerd had a FinalizationRegistry.
test.each(['2024-09-01', '2026-01-01'])('workerd of %s answers requests in turn and at once', (date) =>
  withWorkerd(date, async (url) => {
    const ask = async () => (await fetch(url)).json();
    const answers = [await ask(), await ask(), ...(await Promise.all([ask(), ask(), ask()]))];
    expect(answers).toEqual(Array(5).fill(expected(1)));
  }),
);
