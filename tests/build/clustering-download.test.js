import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { ROOT } from '../support/examples.js';

/** The wasm modules that a browser bundle of these imports holds. */
async function modulesFor(names) {
  const { metafile } = await build({
    stdin: { contents: `export { ${names} } from 'segdist';`, resolveDir: fileURLToPath(ROOT) },
    bundle: true,
    format: 'esm',
    metafile: true,
    write: false,
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  return Object.keys(inputs).flatMap((path) => /(\w+)\.wasm\.js$/.exec(path)?.[1] ?? []);
}

test('a program downloads the clustering code only if it clusters', async () => {
  const extras = async (names) =>
    (await modulesFor(names)).filter((name) => name === 'cluster' || name === 'partition').sort();
  expect(await extras('knn, pointSet, radiusGraph')).toEqual([]);
  expect(await extras('knn, loadPointSet')).toEqual(['partition']);
  expect(await extras('partition')).toEqual(['cluster', 'partition']);
});
