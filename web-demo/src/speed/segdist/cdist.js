import { cdist } from 'segdist';

/**
 * @param {import('../workloads.js').UploadedInputs} inputs
 * @param {import('../workloads.js').Control} control
 */
export async function run({ queries, images }, control) {
  // control is { signal, onProgress }.
  const matrix = await cdist(
    queries,
    images,
    'cityblock',
    control,
  );
  return matrix.data;
}
