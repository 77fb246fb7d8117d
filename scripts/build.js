// Bundles js/ into dist/, with the wasm and the worker embedded. It needs Node alone.
//
//   dist/node/           CommonJS, and ES modules that re-export it, so that both share one runtime
//   dist/node-bundlers/  true ES modules, as a bundle in that format cannot `require` Node's own
//   dist/browser/        ES modules for pages and bundlers, and CommonJS for jsdom
//   dist/types/          js/api/ as CommonJS, and ES modules that re-export it, so that handles have one type
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { build } from 'esbuild';
import { encode } from './embed.js';

/** @import { Plugin } from 'esbuild' */

const ENTRIES = ['index', 'sync'];
const COMMON = /** @type {const} */ ({ bundle: true, target: 'es2022', logLevel: 'warning', write: false });

/** The text of each file of dist/, by path. @type {Map<string, string>} */
const files = new Map();

/**
 * Supplies `#embedded`.
 * @param {'node' | 'browser'} platform
 * @returns {Promise<Plugin>}
 */
async function embedPlugin(platform) {
  const worker = await build({
    ...COMMON,
    platform,
    entryPoints: [`js/host/${platform}-worker.js`],
    minify: true,
  });
  const contents = JSON.stringify({
    kernelsText: encode(readFileSync('js/wasm/segdist.wasm'), platform),
    relaxedText: encode(readFileSync('js/wasm/relaxed.wasm'), platform),
    workerText: worker.outputFiles[0].text,
  });
  return {
    name: 'embed',
    setup(bundler) {
      bundler.onResolve({ filter: /^#embedded$/ }, ({ path }) => ({ path, namespace: 'embedded' }));
      bundler.onLoad({ filter: /./, namespace: 'embedded' }, () => ({ contents, loader: 'json' }));
    },
  };
}

/**
 * Bundles the library, and beside it the entry points, which share it.
 * @param {string} folder
 * @param {'node' | 'browser'} platform
 * @param {'cjs' | 'esm'} format
 */
async function bundle(folder, platform, format) {
  const extension = format === 'cjs' ? '.cjs' : '.js';
  /** @type {Plugin} */
  const shareLibrary = {
    name: 'share-library',
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\/library\.js$/ }, () => ({
        path: `./library${extension}`,
        external: true,
      }));
    },
  };
  const { outputFiles } = await build({
    ...COMMON,
    platform,
    format,
    entryPoints: ['library', ...ENTRIES].map((name) => `js/${name}.js`),
    outdir: 'dist',
    outExtension: { '.js': extension },
    plugins: [await embedPlugin(platform), shareLibrary],
  });
  for (const { path, text } of outputFiles) files.set(join('dist', folder, basename(path)), text);
}

function declare() {
  for (const name of readdirSync('js/api')) {
    const text = readFileSync(`js/api/${name}`, 'utf8').replaceAll(".js'", ".cjs'");
    const texts =
      name === 'verbs.d.ts'
        ? { index: text, sync: text.replace('Returned<T> = Promise<T>', 'Returned<T> = T') }
        : { [basename(name, '.d.ts')]: text };
    for (const [stem, each] of Object.entries(texts)) files.set(join('dist/types', `${stem}.d.cts`), each);
  }
}

/** Touches only what has changed, so that a rebuild does not disturb a test or a server that reads dist/. */
function write() {
  for (const [path, text] of files) {
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeFileSync(path, text);
  }
  for (const name of readdirSync('dist', { recursive: true, encoding: 'utf8' })) {
    const path = join('dist', name);
    if (!files.has(path) && statSync(path).isFile()) rmSync(path);
  }
}

await Promise.all([
  bundle('node', 'node', 'cjs'),
  bundle('node-bundlers', 'node', 'esm'),
  bundle('browser', 'browser', 'cjs'),
  bundle('browser', 'browser', 'esm'),
]);
declare();
for (const entry of ENTRIES) {
  files.set(join('dist/types', `${entry}.d.ts`), `export * from './${entry}.cjs';\n`);
  // Requiring it spares Node the time to scan a CommonJS file for its exports.
  const { metafile } = await build({
    ...COMMON,
    bundle: false,
    format: 'esm',
    entryPoints: [`js/${entry}.js`],
    metafile: true,
  });
  const names = Object.values(metafile.outputs)[0].exports.join(', ');
  files.set(
    join('dist/node', `${entry}.js`),
    `import { createRequire } from 'node:module';\nexport const { ${names} } = createRequire(import.meta.url)('./${entry}.cjs');\n`,
  );
}
write();
