import { createRequire } from 'node:module';

/**
 * From loading the package to its first small result.
 * @param {{ entry: string, loader: 'import' | 'require' }} input
 */
export async function probe({ entry, loader }) {
  const require = createRequire(import.meta.url);
  const start = performance.now();
  const { scatter } = loader === 'import' ? await import(entry) : require(entry);
  const loadMs = performance.now() - start;
  const { data } = await scatter(Float32Array.of(1, 2, 3), Int32Array.of(0, 1, 0));
  const totalMs = performance.now() - start;
  if (data.join() !== '4,2') throw new Error(`the result is ${data.join()}, but should be 4,2`);
  return { loadMs, totalMs };
}
