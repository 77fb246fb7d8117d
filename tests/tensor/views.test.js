import { sum, tensor, upload } from 'segdist/sync';
import { withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';
import { filled } from '../support/random.js';
import { partsOf, tensorOf } from '../support/tensors.js';

// Global lookups are slow inside Jest's sandbox.
const { ceil, floor } = Math;
const { Number } = globalThis;

/** A view of about `size` elements, with its axes in any order and direction, and some sliced or repeated. */
function randomView(random, dtype, size) {
  const rank = random.pick([1, 2, 2, 2, 3, 4, 9]);
  const shape = filled(Array, rank, () => random.int(1, rank > 4 ? 3 : 12));
  shape[random.int(0, rank - 1)] *= ceil(size / shape.reduce((a, b) => a * b));
  const stride = [];
  let [offset, length] = [random.int(0, 3), 1];
  for (const axis of [...shape.keys()].sort(() => random.next() - 0.5)) {
    const step = random.chance(0.1) ? 0 : length * (random.chance(0.15) ? 2 : 1);
    const backwards = random.chance(0.3);
    stride[axis] = backwards ? -step : step;
    if (backwards) offset += step * (shape[axis] - 1);
    length += step * (shape[axis] - 1) + (random.chance(0.2) ? 1 : 0);
  }
  return { ...tensorOf(dtype, [length + 3], (i) => (i * 7) % 251), shape, stride, offset };
}

function elementsOf({ data, dtype, shape, stride, offset }) {
  const parts = partsOf(dtype);
  return filled(Float64Array, shape.reduce((a, b) => a * b) * parts, (i) => {
    let at = offset;
    for (let axis = shape.length - 1, rest = floor(i / parts); axis >= 0; rest = floor(rest / shape[axis--]))
      at += (rest % shape[axis]) * stride[axis];
    return Number(data[at * parts + (i % parts)]);
  });
}

test.each([
  ['small', 50, 60],
  ['of one slab', 10_000, 40],
  ['of several slabs', 150_000, 12],
])('a strided view that is %s is read in row-major order', (_, size, runs) =>
  forSeeds(runs, (random) =>
    withHandles((hold) => {
      const dtype = random.pick(['uint8', 'int16', 'float32', 'float64', 'int64', 'complex64', 'complex128']);
      const view = randomView(random, dtype, size);
      const expected = elementsOf(view);
      for (const { data, shape } of [tensor(view), hold(upload(view)).download()]) {
        expect(shape).toEqual(view.shape);
        expect(expected.findIndex((value, i) => value !== Number(data[i]))).toBe(-1);
      }
    }),
  ),
);

test('out may not overlap a view, large or small', () => {
  for (const n of [2, 100]) {
    const data = new Float32Array(n * n);
    expect(() => sum({ data, shape: [n, n], stride: [1, n] }, { axis: [], out: data })).toThrow(/overlaps/);
  }
});
