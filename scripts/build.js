// Bundles js/ into dist/, with the wasm and the worker embedded. It needs Node alone.
//
//   dist/node/     CommonJS, and ES modules that re-export it, so that both share one runtime
//   dist/browser/  ES modules for pages and bundlers, and CommonJS for jsdom
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const ENTRIES = ['index', 'sync'];
const common = { bundle: true, target: 'es2022', logLevel: 'warning' };

/**
 * Resolves the two modules that differ by host.
 * @param {'node' | 'browser'} platform
 * @returns {Promise<import('esbuild').Plugin>}
 */
async function hostPlugin(platform) {
  const worker = await build({
    ...common,
    platform,
    entryPoints: [`js/host/${platform}-worker.js`],
    minify: true,
    write: false,
  });
  const embedded = {
    kernelsText: readFileSync('js/wasm/segdist.wasm', 'hex'),
    relaxedText: readFileSync('js/wasm/relaxed.wasm', 'hex'),
    workerText: worker.outputFiles[0].text,
  };
  return {
    name: 'host',
    setup(bundler) {
      bundler.onResolve({ filter: /^#embedded$/ }, ({ path }) => ({ path, namespace: 'embedded' }));
      bundler.onLoad({ filter: /./, namespace: 'embedded' }, () => ({
        contents: JSON.stringify(embedded),
        loader: 'json',
      }));
    },
  };
}

/**
 * @param {'node' | 'browser'} platform
 * @param {'cjs' | 'esm'} format
 */
async function bundle(platform, format) {
  const extension = format === 'cjs' ? '.cjs' : '.js';
  const options = {
    ...common,
    platform,
    format,
    outdir: `dist/${platform}`,
    outExtension: { '.js': extension },
  };
  await build({ ...options, entryPoints: ['js/library.js'], plugins: [await hostPlugin(platform)] });
  /** @type {import('esbuild').Plugin} */
  const sharedLibrary = {
    name: 'shared-library',
    setup(bundler) {
      bundler.onResolve({ filter: /library\.js$/ }, () => ({
        path: `./library${extension}`,
        external: true,
      }));
    },
  };
  await build({
    ...options,
    entryPoints: ENTRIES.map((entry) => `js/${entry}.js`),
    plugins: [sharedLibrary],
  });
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
await Promise.all([bundle('node', 'cjs'), bundle('browser', 'cjs'), bundle('browser', 'esm')]);
for (const entry of ENTRIES) writeFileSync(`dist/node/${entry}.js`, `export * from './${entry}.cjs';\n`);
