// The source of the entry points. Each folder of js/ lists its verbs in verbs.js, and what is
// synchronous in both entry points in functions.js.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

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
 * A bundler drops the verbs that are not used, and with them their files and wasm modules.
 * @param {string} run one of ENTRIES
 * @param {string} [root] the path from the entry point to js/
 */
export function entrySource(run, root = '.') {
  const lines = [`import { ${run} } from '${root}/runtime/run.js';`];
  for (const { names, path } of listed('functions.js'))
    lines.push(`export { ${names} } from '${root}/${path}';`);
  for (const { names, path } of listed('verbs.js')) {
    lines.push(`import { ${names.map((name) => `${name} as ${name}Verb`)} } from '${root}/${path}';`);
    for (const name of names)
      lines.push(`export const ${name} = /* @__PURE__ */ ${run}('${name}', ${name}Verb);`);
  }
  return `${lines.join('\n')}\n`;
}
