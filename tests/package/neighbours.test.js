// The installed package beside the libraries whose data it is meant to take and give.
import { createRequire } from 'node:module';
import { installed } from './support/project.js';

const require = createRequire(import.meta.url);
const ndarray = require('ndarray');
const ort = require('onnxruntime-common');
const { UMAP } = require('umap-js');
const { cdist, knn, mean, scatter, sum, tensor } = createRequire(`${installed()}/`)('segdist');

describe('ndarray', () => {
  const values = Array.from({ length: 24 }, (_, i) => (i * 7) % 11);
  const matrix = ndarray(Float32Array.from(values), [4, 6]);

  test.each([
    ['row-major', matrix],
    ['transposed', matrix.transpose(1, 0)],
    ['column-major', ndarray(Float64Array.from(values), [4, 6], [1, 4])],
    ['cropped', matrix.lo(1, 2).hi(2, 3)],
    ['reversed and stepped', matrix.step(-1, 2)],
    ['picked', ndarray(Int16Array.from(values), [2, 3, 4]).pick(null, 1, null)],
    ['plain-array', ndarray(values, [6, 4]).transpose(1, 0)],
    ['Buffer', ndarray(Buffer.from(values), [4, 6])],
  ])('a %s view reads as its get() does', async (_, view) => {
    const [m, n] = view.shape;
    const rows = Array.from({ length: m }, (_, i) => Array.from({ length: n }, (_, j) => view.get(i, j)));
    expect(tensor(view).toArray()).toEqual(rows);
    expect((await sum(view, { axis: 0 })).toArray()).toEqual((await sum(rows, { axis: 0 })).toArray());
    expect((await cdist(view, rows, 'l1')).toArray()).toEqual((await cdist(rows, rows, 'l1')).toArray());
  });
});

describe('ONNX Runtime', () => {
  test('hidden states are pooled under an int64 attention mask, and go back into a tensor', async () => {
    const hidden = new ort.Tensor('float32', [1, 2, 3, 4, 90, 90], [1, 3, 2]);
    const weights = new ort.Tensor('int64', [1n, 1n, 0n], [1, 3]);
    const { dtype, data, shape } = await mean(hidden, { axis: 1, weights });
    const pooled = new ort.Tensor(dtype, data, shape);
    expect([pooled.type, pooled.dims, [...pooled.data]]).toEqual(['float32', [1, 2], [2, 3]]);
  });

  test('float16 values are scattered by int64 ids', async () => {
    const oneTwoThree = new ort.Tensor('float16', Uint16Array.of(0x3c00, 0x4000, 0x4200), [3]);
    const sums = await scatter(oneTwoThree, new ort.Tensor('int64', [1n, 0n, 1n], [3]));
    expect([sums.dtype, sums.toArray()]).toEqual(['float32', [2, 4]]);
  });

  test('a bool tensor is a mask', async () => {
    const mask = new ort.Tensor('bool', [false, true, true], [3]);
    expect((await knn([0], [[0], [5], [1]], 1, { mask })).indices.toArray()).toEqual([2]);
  });

  test('a string tensor is a TypeError', async () => {
    await expect(sum(new ort.Tensor('string', ['a'], [1]))).rejects.toThrow(TypeError);
  });
});

test("umap-js lays out clusters from knn's neighbours alone", async () => {
  const clusterOf = (i) => i % 3;
  const points = Array.from({ length: 90 }, (_, i) =>
    Array.from({ length: 8 }, (_, j) => Math.sin((i * 8 + j) ** 2) + 20 * (j === clusterOf(i))),
  );
  const { indices, distances } = await knn(points, points, 10);
  let seed = 1;
  const umap = new UMAP({
    nNeighbors: 10,
    nEpochs: 200,
    random: () => (seed = (seed * 16807) % 2147483647) / 2147483647,
    distanceFn() {
      throw new Error('umap-js searched for itself');
    },
  });
  umap.setPrecomputedKNN(indices.toArray(), distances.toArray());
  const layout = umap.fit(points);
  const nearestOthers = (await knn(layout, layout, 2)).indices.toArray().map(([, other]) => other);
  expect(nearestOthers.map(clusterOf)).toEqual(points.map((_, i) => clusterOf(i)));
});
