// Usage: node scripts/wasm/generate.js [--names] LINKED.wasm LINKED.map OBJECT...
// Fills js/wasm/ from the linked kernels: a wasm module for each folder of src/, its JS bindings,
// and segdist.wasm, which is all of them in one. `make` runs it, with the toolchain on PATH.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { bindingsOf } from './bindings.js';
import { readHeaders } from './headers.js';
import { dependenciesOf, functionsByModule, split } from './modules.js';
import { stampOf } from './stamp.js';

const FOLDER = 'js/wasm';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { names: { type: 'boolean' } },
});
const [linked, map, ...objects] = positionals;

const functions = functionsByModule(linked, map);
const options = { scratch: join(dirname(linked), 'modules'), names: values.names ?? false };
const modules = split(linked, functions, options);
// A host that takes one precompiled file may lack relaxed SIMD, so that module stays out of it.
const whole = split(linked, new Map([...functions].filter(([name]) => name === 'relaxed')), options);

/** @type {Map<string, Buffer>} */
const files = new Map([...modules].map(([name, bytes]) => [`${name}.wasm`, bytes]));
files.set('segdist.wasm', /** @type {Buffer} */ (whole.get('core')));
const dependencies = dependenciesOf(objects);
for (const [name, header] of readHeaders('include', 'segdist')) {
  files.set(`${name}.js`, Buffer.from(bindingsOf(name, header, dependencies.get(name) ?? [])));
}

mkdirSync(FOLDER, { recursive: true });
for (const name of readdirSync(FOLDER)) if (!files.has(name)) rmSync(join(FOLDER, name));
for (const [name, bytes] of files) {
  const path = join(FOLDER, name);
  if (!existsSync(path) || !readFileSync(path).equals(bytes)) writeFileSync(path, bytes);
}
writeFileSync(join(FOLDER, 'sources.sha256'), stampOf('.'));
