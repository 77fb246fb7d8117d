import { knn } from 'segdist';

/**
 * @param {import('../workloads.js').UploadedInputs} inputs
 * @param {import('../workloads.js').Control} control
 */
export async function run({ queries, images }, control) {
  // control is { signal, onProgress }.
  const { distances } = await knn(queries, images, 10, control);
  return distances.data;
}
