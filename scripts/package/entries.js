// The source of the entry points. Each folder of js/ lists its verbs in verbs.js, and what is
// synchronous in both entry points in functions.js.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

/** How each entry point runs a verb; see js/runtime/run.js. */
export const ENTRIES = { index: 'promising', sync: 'blocking' };

/** @param {string} file */
function listed(file) {
  return readdirSync('js')
    .filter((folder) => existsSync(`js/${folder}/${file}`))
    .flatMap((folder) =>
      [...readFileSync(`js/${folder}/${file}`, 'utf8').matchAll(/export \{([^}]*)\} from '\.\/(.*)'/g)].map(
        ([, names, path]) => ({ names: [...(names.match(/\w+/g) ?? [])], path: `${folder}/${path}` }),
      ),
    );
}

export const exportedNames = () => ['verbs.js', 'functions.js'].flatMap(listed).flatMap(({ names }) => names);

/**
 * The files of both entry points, by path. Each verb has its own, so that a bundler can drop it, or load
 * it late, with its sources and wasm modules.
 * @param {string} [root] the path from the entry point to js/
 */
export function entryFiles(root = '.') {
  const up = posix.join('..', root);
  /** @type {Map<string, string>} */
  const files = new Map();
  for (const [entry, run] of Object.entries(ENTRIES)) {
    const lines = listed('functions.js').map(
      ({ names, path }) => `export { ${names} } from '${root}/${path}';\n`,
    );
    for (const { names, path } of listed('verbs.js')) {
      for (const name of names) {
        lines.push(`export { ${name} } from './${run}/${name}.js';\n`);
        files.set(
          `${run}/${name}.js`,
          `import { ${run} } from '${up}/runtime/run.js';\nimport { ${name} as verb } from '${up}/${path}';\n` +
            `export const ${name} = /* @__PURE__ */ ${run}('${name}', verb);\n`,
        );
      }
    }
    files.set(`${entry}.js`, lines.join(''));
  }
  return files;
}
