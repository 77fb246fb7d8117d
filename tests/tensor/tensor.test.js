import { runInNewContext } from 'node:vm';
import { fromBytes, sum, tensor, upload } from 'segdist/sync';
import { bitMismatch } from '../support/compare.js';
import { bytesOf, DTYPES, STORAGE, tensorOf } from '../support/tensors.js';

describe('toArray', () => {
  test('nests by the shape, empty axes too', () => {
    expect(tensor([1, 2, 3, 4], { shape: [2, 1, 2] }).toArray()).toEqual([[[1, 2]], [[3, 4]]]);
    expect(tensor([], { shape: [2, 0, 3] }).toArray()).toEqual([[], []]);
  });

  test('gives a number at rank 0, and [re, im] for a complex value', () => {
    const x = { data: Float32Array.of(1, 2, 3, 4), shape: [2], dtype: 'complex64' };
    expect(sum([1, 2]).toArray()).toBe(3);
    expect(sum(x).toArray()).toEqual([4, 6]);
    expect(tensor(x).toArray()).toEqual([
      [1, 2],
      [3, 4],
    ]);
  });
});

describe('tensor', () => {
  test('reads plain numbers as float64, in the shape of their nesting', () => {
    expect(tensor([[0.1], [2]])).toMatchObject({ dtype: 'float64', shape: [2, 1] });
  });

  test.each(DTYPES.filter((dtype) => !dtype.startsWith('complex')))(
    'converts values to %s, and back',
    (dtype) => {
      const converted = tensor([0, 1, 100], { dtype });
      expect(converted.dtype).toBe(dtype);
      expect(converted.data.BYTES_PER_ELEMENT).toBe(STORAGE[dtype].BYTES_PER_ELEMENT);
      expect(tensor(converted, { dtype: 'float64' }).toArray()).toEqual([0, 1, 100]);
    },
  );

  test('rounds to the nearest float16, ties to even', () => {
    const halves = tensor([1 + 2 ** -11, 1 + 3 * 2 ** -11, 65504, 2 ** -24, 2 ** -25, NaN, -Infinity], {
      dtype: 'float16',
    });
    expect(sum(halves, { axis: [] }).toArray()).toEqual([1, 1 + 2 ** -9, 65504, 2 ** -24, 0, NaN, -Infinity]);
  });

  test('rounds 64-bit integers to a float dtype, which the verbs advise', () => {
    const nanoseconds = [1700000000000000001n, -5n];
    for (const x of [nanoseconds, BigInt64Array.from(nanoseconds), { data: nanoseconds, shape: [2] }]) {
      expect(tensor(x, { dtype: 'float64' }).toArray()).toEqual([1.7e18, -5]);
      expect(tensor(x, { dtype: 'float32' }).toArray()).toEqual([Math.fround(1.7e18), -5]);
      expect(() => sum(x)).toThrow("tensor(x, { dtype: 'float64' })");
    }
    expect(() => tensor([2n ** 1024n], { dtype: 'float64' })).toThrow(/float64 cannot hold/);
  });

  test('keeps 64-bit integers exact in a 64-bit dtype', () => {
    const id = 2n ** 63n - 1n;
    expect([...tensor([id, 3], { dtype: 'int64' }).data]).toEqual([id, 3n]);
    expect([...tensor(BigInt64Array.of(id), { dtype: 'uint64' }).data]).toEqual([id]);
    expect(() => tensor([id + 1n], { dtype: 'int64' })).toThrow(/int64 cannot hold/);
    expect(() => tensor(BigInt64Array.of(-1n), { dtype: 'uint64' })).toThrow(/uint64 cannot hold/);
  });

  test('reads bigints, Dates and missing values among numbers', () => {
    const edge = 2n ** 53n;
    const x = [
      edge,
      -edge,
      null,
      edge - 1n,
      -(2n ** 32n) - 1n,
      0.5,
      new Date(7),
      runInNewContext('new Date(8)'),
    ];
    expect(tensor(x).toArray()).toEqual([2 ** 53, -(2 ** 53), NaN, 2 ** 53 - 1, -(2 ** 32) - 1, 0.5, 7, 8]);
    expect(() => tensor([2n ** 64n + 1n])).toThrow(/2\^53/);
  });

  test('shares nothing with its input', () => {
    const input = { data: Float32Array.of(1, 2), shape: [2] };
    const copy = tensor(input);
    input.data[0] = input.shape[0] = 9;
    expect(copy.toArray()).toEqual([1, 2]);
  });
});

describe('reshape', () => {
  const x = tensor([1, 2, 3, 4, 5, 6]);

  test('shares the data of a Tensor, and works out one length', () => {
    expect(x.reshape([-1, 2])).toMatchObject({ shape: [3, 2], dtype: 'float64' });
    expect(x.reshape([2, 3]).data).toBe(x.data);
    expect(tensor(x, { dtype: 'complex128' }).reshape([1, -1]).shape).toEqual([1, 3]);
    expect(tensor([]).reshape([4, -1]).shape).toEqual([4, 0]);
  });

  test('gives a Resident that outlives the first', () => {
    const resident = upload(x);
    const matrix = resident.reshape([2, -1]);
    resident.dispose();
    expect(sum(matrix, { axis: 1 }).toArray()).toEqual([6, 15]);
    expect(() => resident.reshape([6])).toThrow(/disposed/);
    matrix.dispose();
  });

  test.each([[[4]], [[4, -1]], [[-1, -1]], [[0, -1]], [[-2, -3]]])('refuses %j', (shape) => {
    expect(() => x.reshape(shape)).toThrow(/^reshape: shape/);
  });
});

describe('fromBytes', () => {
  test.each(DTYPES)('reads %s at any alignment', (dtype) => {
    const x = tensorOf(dtype, [2, 3], (i) => i + 1);
    for (let offset = 0; offset < 8; offset++) {
      const bytes = Buffer.concat([Buffer.alloc(offset), bytesOf(x.data)]).subarray(offset);
      const read = fromBytes(bytes, { dtype, shape: [2, 3] });
      bytes.fill(0);
      expect(bitMismatch(read, x)).toBeUndefined();
    }
  });

  test('reads little-endian bytes from a buffer or any view, as 1-D by default', () => {
    const { buffer } = Uint8Array.of(1, 0, 0, 1);
    for (const bytes of [buffer, new DataView(buffer), new Int32Array(buffer)]) {
      expect(fromBytes(bytes, { dtype: 'uint16' }).toArray()).toEqual([1, 256]);
    }
  });
});
