// Packs the checkout, and installs the tarball in a folder outside it. Each test makes a project below that.
import { mkdtempSync, readdirSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CHECKOUT, run, write } from './project.js';

export default async function install() {
  const home = (process.env.SEGDIST_HOME = realpathSync(mkdtempSync(join(tmpdir(), 'segdist-'))));
  await run(CHECKOUT, 'npm', 'pack', '--pack-destination', home);
  process.env.SEGDIST_TARBALL = join(home, readdirSync(home)[0]);
  write(home, { 'package.json': '{}' });
  await run(home, 'npm', 'install', '--offline', process.env.SEGDIST_TARBALL);
  // A dependency that requires the package, beside programs that import it.
  write(join(home, 'node_modules/requirer'), {
    'package.json': '{ "name": "requirer", "version": "1.0.0" }',
    'index.js': "exports.sync = require('segdist/sync');",
  });
}
