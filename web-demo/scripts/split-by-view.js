// segdist's entry module makes every verb, so a bundler puts the verbs of all views in one chunk.
// With a copy of that module for each importer, a view downloads only the kernels that it calls.
// The copies hold no state, and share one runtime.
import { relative } from 'node:path';

/** @type {import('vite').Plugin} */
export const splitByView = {
  name: 'split-by-view',
  apply: 'build',
  enforce: 'pre',
  async resolveId(source, importer) {
    if (source !== 'segdist' || !importer) return null;
    const entry = await this.resolve(source, importer);
    const copy = encodeURIComponent(relative(this.environment.config.root, importer));
    return entry && { ...entry, id: `${entry.id}?for=${copy}` };
  },
};
