// Records which C sources the committed wasm was built from. A test compares the record with them.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const sources = ['include', 'src'].flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(c|h|inc)$/.test(name))
    .map((name) => `${folder}/${name.replaceAll('\\', '/')}`),
);
const hash = createHash('sha256');
for (const file of ['Makefile', ...sources.sort(), 'js/wasm/segdist.wasm', 'js/wasm/relaxed.wasm']) {
  hash.update(`${file}\n`).update(readFileSync(file));
}
const stamp = `${hash.digest('hex')}\n`;

if (!process.argv.includes('--check')) {
  writeFileSync('js/wasm/sources.sha256', stamp);
} else if (readFileSync('js/wasm/sources.sha256', 'utf8') !== stamp) {
  console.error('js/wasm was not built from the present C: run make');
  process.exitCode = 1;
}
