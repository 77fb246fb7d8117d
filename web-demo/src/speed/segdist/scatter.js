import { scatter } from 'segdist';

/**
 * @param {import('../workloads.js').UploadedInputs} inputs
 * @param {import('../workloads.js').Control} control
 */
export async function run({ images, labels }, control) {
  // control is { signal, onProgress }.
  const variance = await scatter(
    images,
    labels,
    'var',
    control,
  );
  return variance.data;
}
