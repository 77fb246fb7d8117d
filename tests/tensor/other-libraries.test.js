import '@tensorflow/tfjs-backend-cpu';
import * as tf from '@tensorflow/tfjs-core';
import { Matrix } from 'ml-matrix';
import { parse } from 'npyjs';
import * as np from 'numpy-ts';
import { sum, tensor } from 'segdist/sync';

tf.env().set('IS_NODE', false); // or it advertises its native backend

const SIX = Float64Array.of(0, 1, 2, 3, 4, 5);

describe('an array of numpy-ts', () => {
  const VIEWS = Object.entries({
    whole: (x) => x,
    'sliced by rows': (x) => x.slice('1:3'),
    'sliced on every axis': (x) => x.slice('1:', '::2', '2:4'),
    reversed: (x) => x.slice('::-1', ':', '::-2'),
    transposed: (x) => x.transpose(),
    'sliced and transposed': (x) => x.slice('2:').transpose([1, 0, 2]),
    'of one row': (x) => x.slice('2', '1'),
    broadcast: (x) => np.broadcast_to(x.slice('3', '2'), [2, 5]),
  });

  test.each(VIEWS)('is read rightly when %s', (_, view) => {
    for (const dtype of ['float64', 'float32', 'int16']) {
      const x = view(np.arange(60).astype(dtype).reshape(4, 3, 5));
      expect(tensor(x).dtype).toBe(dtype);
      expect(sum(x, { axis: [] }).toArray()).toEqual(x.toArray());
    }
  });

  test('may be complex', () => {
    const x = np.array([new np.Complex(1, 2), new np.Complex(3, 4), new np.Complex(5, 6)]);
    expect(sum(x.slice('1:')).toArray()).toEqual([8, 10]);
  });
});

describe('a file read by npyjs', () => {
  function read(descr, fortran, shape, data) {
    const header = `{'descr': '${descr}', 'fortran_order': ${fortran}, 'shape': (${shape},), }`.padEnd(118);
    const start = Buffer.from(`\x93NUMPY\x01\x00\x76\x00${header}`, 'latin1');
    return parse(Uint8Array.from([...start, ...new Uint8Array(data.buffer)]).buffer);
  }

  test('is read in the order that it states', () => {
    expect(tensor(read('<f8', 'False', [2, 3], SIX)).data).toEqual(SIX);
    expect([...tensor(read('<f8', 'True', [2, 3], SIX)).data]).toEqual([0, 2, 4, 1, 3, 5]);
    const cube = Int16Array.of(0, 1, 2, 3, 4, 5, 6, 7);
    expect([...tensor(read('<i2', 'True', [2, 2, 2], cube)).data]).toEqual([0, 4, 2, 6, 1, 5, 3, 7]);
  });

  test.each([
    ['|b1', Uint8Array.of(1, 0, 1), 2],
    ['<i8', BigInt64Array.of(1n, -5n, 2n), -2],
    ['<f2', Uint16Array.of(0x3c00, 0x4000, 0x3800), 3.5],
    ['<c16', SIX, [6, 9]],
  ])('may hold %s', (descr, data, total) => {
    expect(sum(read(descr, 'False', [3], data)).toArray()).toEqual(total);
  });
});

describe('a view that states no offset', () => {
  test('is read if it spans all of its data', () => {
    expect([...tensor({ data: SIX, shape: [3, 2], strides: [1, 3] }).data]).toEqual([0, 3, 1, 4, 2, 5]);
    expect([...tensor({ data: SIX, shape: [6], stride: [-1] }).data]).toEqual([5, 4, 3, 2, 1, 0]);
  });

  test('is otherwise refused', () => {
    expect(() => sum({ data: SIX, shape: [1, 3], strides: [3, 1] })).toThrow(/has no offset; pass/);
  });
});

test.each([
  ['a tf.Tensor', () => tf.tensor([1, 2]), /pass { data: await x.data\(\), shape: x.shape }/],
  ['an ml-matrix', () => Matrix.eye(2), /pass x.to2DArray\(\)/],
  [
    'a CSR matrix, even a full one',
    () => ({ data: [1, 2], indices: [1, 0], indptr: [0, 2], shape: [1, 2] }),
    /sparse.*segment\(data, indptr\)/,
  ],
  ['a COO matrix', () => ({ data: [1], row: [0], col: [1], shape: [2, 2] }), /sparse/],
  [
    'an ImageData',
    () => ({ data: new Uint8ClampedArray(8), width: 2, height: 1 }),
    /shape: \[x.height, x.width, 4\]/,
  ],
  ['data with no shape', () => ({ data: SIX }), /must be.*{ data, shape }/],
])('%s is refused with what to pass', (_, make, message) => {
  expect(() => sum(make())).toThrow(expect.objectContaining({ name: 'TypeError' }));
  expect(() => sum(make())).toThrow(message);
});
