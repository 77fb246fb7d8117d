// Builds dist/ from js/, with the wasm and the worker embedded. It needs Node alone.
//
//   dist/node/      one CommonJS bundle; its ES modules re-export it, so that both share one runtime
//   dist/browser/   one bundle, as ES modules for pages and as CommonJS for jsdom
//   dist/bundlers/  for Node and for browsers, a file for each source, so that unused ones are dropped
//   dist/types/     js/api/ as CommonJS, and ES modules that re-export it
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { build } from 'esbuild';
import { ALPHABET, embedded } from './package/embed.js';
import { ENTRIES, entryFiles, exportedNames } from './package/entries.js';

/** @typedef {'node' | 'browser'} Platform */

const COMMON = /** @type {const} */ ({ bundle: true, target: 'es2022', logLevel: 'warning', write: false });
const NAMES = exportedNames().join(', ');

/** The text of each file of dist/, by path. @type {Map<string, string>} */
const files = new Map();

/** @type {(folder: string) => string[]} */
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => name.replaceAll('\\', '/'));

/**
 * The library for one platform, as plain ES modules, by path.
 * @param {Platform} platform
 */
async function sourcesFor(platform) {
  const worker = await build({
    ...COMMON,
    platform,
    entryPoints: [`js/runtime/${platform}-worker.js`],
    minify: true,
  });
  const sources = new Map([
    ...entryFiles(),
    [
      'host/embedded.js',
      `export const workerText = ${JSON.stringify(worker.outputFiles[0].text)};\nexport const alphabet = [${ALPHABET}];`,
    ],
  ]);
  const queue = [...sources.keys()];
  for (const path of queue) {
    const text =
      sources.get(path) ??
      (path.endsWith('.wasm.js')
        ? `export default ${JSON.stringify(embedded(`js/${path.slice(0, -3)}`, platform))};`
        : readFileSync(`js/${path}`, 'utf8'));
    /** @type {(statement: string, start: string, specifier: string) => string} */
    const follow = (_, start, specifier) => {
      const named = { '#host': `host/${platform}.js`, '#embedded': 'host/embedded.js' }[specifier];
      const target = named ?? posix.join(posix.dirname(path), specifier.replace(/\.wasm$/, '$&.js'));
      if (!queue.includes(target)) queue.push(target);
      return `${start}'${posix.relative(posix.dirname(path), target).replace(/^\w/, './$&')}'`;
    };
    sources.set(path, text.replace(/^((?:import |export [{*])[^;']*)'([.#][^']*)'/gm, follow));
  }
  return sources;
}

/**
 * Node reads a module's text only when it is first used, as parsing them all would double the import's time.
 * @param {string} path of a .wasm file in js/
 */
function readLazily(path) {
  const { name, text, flagsAt } = embedded(`js/${path}`, 'node');
  files.set(`node/${path}.json`, JSON.stringify(text));
  return `export default { name: '${name}', flagsAt: ${flagsAt}, get text() { return require('./${path}.json'); } };`;
}

/**
 * Bundles both entry points as one library, with a thin file for each.
 * @param {Map<string, string>} sources
 * @param {Platform} platform
 * @param {'cjs' | 'esm'} format
 */
async function bundle(sources, platform, format) {
  const library = Object.keys(ENTRIES).map((entry) => `export * as ${entry} from './${entry}.js';`);
  /** @type {import('esbuild').Plugin} */
  const fromSources = {
    name: 'segdist',
    setup(bundler) {
      bundler.onResolve({ filter: /\.json$/ }, () => ({ external: true }));
      bundler.onResolve({ filter: /^\./ }, ({ path, importer }) => ({
        path: posix.join(posix.dirname(importer), path),
        namespace: 'segdist',
      }));
      bundler.onLoad({ filter: /./ }, ({ path }) => ({
        contents:
          platform === 'node' && path.endsWith('.wasm.js')
            ? readLazily(path.slice(0, -3))
            : sources.get(path),
      }));
    },
  };
  const stdin = { contents: library.join('\n') };
  const { outputFiles } = await build({ ...COMMON, platform, format, stdin, plugins: [fromSources] });
  const extension = format === 'cjs' ? 'cjs' : 'js';
  files.set(`${platform}/library.${extension}`, outputFiles[0].text);
  for (const entry of Object.keys(ENTRIES)) {
    files.set(
      `${platform}/${entry}.${extension}`,
      format === 'cjs'
        ? `const { ${NAMES} } = require('./library.cjs').${entry};\nmodule.exports = { ${NAMES} };\nObject.defineProperty(module.exports, '__esModule', { value: true });\n`
        : `import { ${entry} } from './library.js';\nexport const { ${NAMES} } = ${entry};\n`,
    );
  }
}

/** The declarations of the two entry points differ only in `Returned`. */
function declare() {
  for (const entry of Object.keys(ENTRIES)) {
    for (const name of filesIn('js/api')) {
      const text = readFileSync(`js/api/${name}`, 'utf8').replaceAll(".js'", ".cjs'");
      files.set(
        `types/${entry}/${name.replace(/ts$/, 'cts')}`,
        entry === 'sync' ? text.replace('Returned<T> = Promise<T>', 'Returned<T> = T') : text,
      );
    }
    const families = filesIn('js/api').filter((name) => name !== 'results.d.ts');
    const lines = families.map((name) => `export * from './${entry}/${name.replace('.d.ts', '.cjs')}';\n`);
    files.set(`types/${entry}.d.cts`, lines.join(''));
    files.set(`types/${entry}.d.ts`, `export * from './${entry}.cjs';\n`);
  }
}

/** Touches only what has changed, so that a rebuild does not disturb a test or a server that reads dist/. */
function write() {
  for (const [name, text] of files) {
    const path = join('dist', name);
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path) || readFileSync(path, 'utf8') !== text) writeFileSync(path, text);
  }
  for (const name of filesIn('dist')) {
    if (!files.has(name) && statSync(join('dist', name)).isFile()) rmSync(join('dist', name));
  }
}

for (const platform of /** @type {const} */ (['node', 'browser'])) {
  const sources = await sourcesFor(platform);
  for (const [path, text] of sources) files.set(`bundlers/${platform}/${path}`, text);
  await bundle(sources, platform, 'cjs');
  if (platform === 'browser') await bundle(sources, platform, 'esm');
}
for (const entry of Object.keys(ENTRIES)) {
  // Requiring it spares Node the time to scan a CommonJS file for its exports.
  files.set(
    `node/${entry}.js`,
    `import { createRequire } from 'node:module';\nexport const { ${NAMES} } = createRequire(import.meta.url)('./${entry}.cjs');\n`,
  );
}
declare();
write();
