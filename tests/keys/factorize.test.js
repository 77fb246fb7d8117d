import { runInNewContext } from 'node:vm';
import * as flechette from '@uwdata/flechette';
import * as arrow from 'apache-arrow';
import { factorize, info, scatter, tensor, upload } from 'segdist/sync';
import { chunkOf, dictionaryChunks, randomVector, throughIpc } from '../support/arrow.js';
import { withHandles } from '../support/entries.js';
import { factorizeRows, firstDifference } from '../support/keys.js';
import { forSeeds } from '../support/property.js';
import { filled } from '../support/random.js';

const idsOf = (keys, options) => factorize(keys, options).index.toArray();

/** Checks an input against the arrays that hold its columns. */
function expectAsReference(input, columns, sort) {
  const { index, keys } = factorize(input, { sort });
  const expected = factorizeRows(columns, sort);
  const lists = [index.data, ...(Array.isArray(keys) ? [keys] : Object.values(keys))];
  const differences = [expected.index, ...expected.keys].map((list, i) => firstDifference(lists[i], list));
  expect(differences).toEqual(lists.map(() => -1));
}

/** Draws whole numbers: few or many, near 0 or far from it, dense, ascending or spread out. */
function wholeNumbers(random) {
  const [range, start] = [random.pick([3, 300, 1e6]), random.pick([0, -100, 2 ** 30])];
  let next = start;
  return random.pick([
    () => start + random.int(0, range),
    () => next++,
    () => next--,
    () => random.int(0, range) << 11,
  ]);
}

const lengthOf = (random) => random.int(0, random.pick([5, 200, 200, 2000, 2000, 26_000]));

const TEXTS = [
  (n) => `${n}`,
  (n) => `k${n % 1e5}`,
  (n) => `\ufeff${n}é😀`,
  (n) => 'ab\0'.repeat(n & 7),
  (n) => `a rather long key: ${n}`,
];

describe('keys in an array', () => {
  test('are numbered by first appearance, as an index for scatter', () => {
    const { index, keys } = factorize(['b', 'a', 'b']);
    expect([index.dtype, index.toArray(), keys]).toEqual(['int32', [0, 1, 0], ['b', 'a']]);
    expect(scatter([1, 2, 4], index).toArray()).toEqual([5, 2]);
  });

  test('are equal by value if they are numbers or bigints, at any size', () => {
    expect(idsOf([1, '1', 1n, true, 0, -0, 0n, '01', ''])).toEqual([0, 1, 0, 2, 3, 3, 3, 4, 5]);
    for (const power of [53, 62, 63, 64, 100]) {
      for (const sign of [1, -1]) {
        const big = BigInt(sign * 2 ** power);
        expect(idsOf([sign * 2 ** power, big, big + 1n, big - 1n, big + 1n])).toEqual([0, 0, 1, 2, 1]);
      }
    }
    expect(idsOf([-1n, 2n ** 64n - 1n, 2n ** 1100n, Infinity, 0.5, 0x3fe0000000000000n])).toEqual([
      0, 1, 2, 3, 4, 5,
    ]);
  });

  test('are equal by time if they are Dates, and apart from numbers', () => {
    expect(idsOf([new Date(5), 5, runInNewContext('new Date(5)'), new Date(6)])).toEqual([0, 1, 0, 2]);
  });

  test('are all null if they are missing', () => {
    const { index, keys } = factorize([NaN, 'a', undefined, null, new Date(NaN)]);
    expect(index.toArray()).toEqual([0, 1, 0, 0, 0]);
    expect(keys).toEqual([null, 'a']);
  });

  test('may be symbols, or very long strings', () => {
    const [symbol, long] = [Symbol(), 'x'.repeat(40_000)];
    expect(idsOf([symbol, Symbol(), symbol, `${long}a`, `${long}b`, long, `${long}a`])).toEqual([
      0, 1, 0, 2, 3, 4, 2,
    ]);
  });

  test('may come from any iterable', () => {
    expect(
      idsOf(
        new Map([
          [1, 'a'],
          [2, 'b'],
          [3, 'a'],
        ]).values(),
      ),
    ).toEqual([0, 1, 0]);
  });

  test('agree with the reference, in any mixture', () =>
    forSeeds(40, (random) => {
      const KINDS = [
        Number,
        BigInt,
        (n) => n / 4,
        (n) => BigInt(n) << 40n,
        (n) => new Date(n),
        (n) => n > 1,
        () => null,
        ...TEXTS,
      ];
      const kinds = filled(Array, random.pick([1, 1, 2, 6]), () => random.pick(KINDS));
      const draw = wholeNumbers(random);
      const keys = filled(Array, lengthOf(random), () => random.pick(kinds)(draw()));
      expectAsReference(keys, [keys], random.chance(0.4));
    }));
});

describe('a tensor', () => {
  const TYPES = [
    Int8Array,
    Uint8Array,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
    Float64Array,
    BigInt64Array,
    BigUint64Array,
  ];

  test.each(TYPES.map((Type) => [Type.name, Type]))('may be a %s', (name, Type) =>
    forSeeds(
      6,
      (random) => {
        const draw = wholeNumbers(random);
        const scale = random.pick([1n, 2n ** 33n + 1n]);
        const value = name.startsWith('Big')
          ? () => BigInt(draw()) * scale
          : () => (random.chance(0.01) ? NaN : draw() / 2);
        const keys = filled(Type, lengthOf(random) + 1, value).subarray(1);
        expectAsReference(keys, [keys], random.chance(0.3));
      },
      Type.BYTES_PER_ELEMENT,
    ),
  );

  test('may have any form, as [n] or [n, 1]', () =>
    withHandles((hold) => {
      const x = tensor([5, 0.5, 5]);
      const view = { data: Float32Array.of(5, 9, 0.5, 9, 5), shape: [3], stride: [2], offset: 0 };
      for (const keys of [x, x.reshape([3, 1]), hold(upload(x)), tensor(x, { dtype: 'float16' }), view]) {
        expectAsReference(keys, [[5, 0.5, 5]]);
      }
      expectAsReference({ data: ['a', 'a'], dims: [2], type: 'string' }, [['a', 'a']]);
      expectAsReference({ data: Uint8Array.of(1, 0), dims: [2], type: 'bool' }, [[true, false]]);
    }));

  test.each([[['a', 'b', 'a']], [[true, 2, 1]], [[2n ** 60n, 2n ** 60n + 1n, null]]])(
    'whose data is a plain array has the keys of that array (%#)',
    (data) => {
      for (const shape of [[3], [3, 1]]) expectAsReference({ data, shape }, [data]);
    },
  );
});

describe('an Arrow column', () => {
  const NOW = 1_700_000_000_000;
  /** A type, the stored value for a whole number, and its key. */
  const TYPES = [
    [new arrow.Int16(), (n) => (n << 16) >> 16],
    [new arrow.Int64(), (n) => BigInt(n) * (2n ** 31n + 1n)],
    [new arrow.Float64(), (n) => (n % 9 ? n / 4 : NaN)],
    [new arrow.Bool(), (n) => n & 1, Boolean],
    [new arrow.DateDay(), (n) => n % 1e5 || 0, (days) => days * 864e5],
    [
      new arrow.Timestamp(arrow.TimeUnit.NANOSECOND),
      (n) => BigInt(NOW + n) * 10n ** 6n,
      (nanos) => Number(nanos / 10n ** 6n),
    ],
    ...[arrow.Utf8, arrow.LargeUtf8, arrow.Utf8View].map((Type) => [
      new Type(),
      (n) => TEXTS[Math.abs(n) % 5](n),
    ]),
  ].map(([type, store, read = (value) => value]) => [String(type), type, store, read]);

  test.each(TYPES)('may hold %s, in either library', (_, type, store, read) =>
    forSeeds(6, (random) => {
      const draw = wholeNumbers(random);
      const [vector, keys] = randomVector(random, random.chance(0.2) ? 11_000 : 150, (length, maybeNull) => {
        const stored = filled(Array, length, () => maybeNull(store(draw())));
        return [chunkOf(type, stored), stored.map((value) => (value === null ? null : read(value)))];
      });
      // apache-arrow writes a slice of string views wrongly.
      const written = arrow.DataType.isUtf8View(type) ? new arrow.Vector([chunkOf(type, keys)]) : vector;
      for (const column of [vector, ...(keys.length ? throughIpc(written) : [])]) {
        expectAsReference(column, [keys], random.chance(0.3));
      }
    }),
  );

  test.each(TYPES)(
    'may have dictionaries of %s that differ, grow, and hold nulls and repeats',
    (_, type, store, read) =>
      forSeeds(8, (random) => {
        const chunks = dictionaryChunks(random, type, () => store(random.int(0, 30)), read);
        const [vector, keys] = randomVector(random, 200, chunks);
        expectAsReference(vector, [keys], random.chance(0.3));
      }),
  );

  test('may hold strings longer than a block', () => {
    const keys = ['a', 'é'.repeat(200_000), 'b'.repeat(300_000), 'é'.repeat(200_000)];
    expectAsReference(chunkOf(new arrow.Utf8(), keys), [keys]);
  });

  test('with damaged offsets or bytes gives keys or a RangeError', () =>
    forSeeds(300, (random) => {
      const type = new (random.pick([arrow.Utf8, arrow.LargeUtf8, arrow.Utf8View]))();
      let data = chunkOf(
        type,
        filled(Array, 20, (i) => random.pick(TEXTS)(i)),
      );
      const { buffer, byteOffset, byteLength } = random.pick([data.values, data.valueOffsets ?? data.values]);
      new Uint8Array(buffer, byteOffset, byteLength)[random.int(0, 79)] = random.int(0, 255);
      if (random.chance(0.3)) {
        const dictionary = new arrow.Vector([data]);
        data = chunkOf(
          new arrow.Dictionary(type, new arrow.Int8()),
          filled(Array, 20, (i) => i),
          { dictionary },
        );
      }
      let outcome;
      try {
        const { index, keys } = factorize(data);
        outcome =
          index.data.every((id) => typeof keys[id] === 'string') && new Set(keys).size === keys.length;
      } catch (error) {
        outcome = error.name === 'RangeError' && /damaged|UTF-8/.test(error.message);
      }
      expect(outcome).toBe(true);
    }));
});

describe('several columns', () => {
  test('agree with the reference', () =>
    forSeeds(20, (random) => {
      const length = lengthOf(random) >> 1;
      const columns = filled(Array, random.int(1, 4), () => {
        const [draw, kind] = [
          wholeNumbers(random),
          random.pick([Number, BigInt, (n) => n % 3 || null, ...TEXTS]),
        ];
        return filled(Array, length, () => kind(draw()));
      });
      expectAsReference({ ...columns }, columns, random.chance(0.5));
    }));

  test('may be a table of either library, or a record batch', () => {
    const columns = { city: ['b', 'a', 'b', null, 'b'], year: Int32Array.of(2, 1, 1, 1, 2) };
    const table = arrow.tableFromArrays(columns);
    for (const input of [table, table.batches[0], flechette.tableFromIPC(arrow.tableToIPC(table))]) {
      expect(factorize(input, { sort: true }).keys).toEqual({
        city: ['a', 'b', 'b', null],
        year: [1, 1, 2, 1],
      });
      expect(idsOf(input)).toEqual([0, 1, 2, 3, 0]);
    }
  });

  test('may have any names', () => {
    const columns = JSON.parse('{ "data": [1, 1, 2], "shape": [3, 3, 3], "__proto__": [0, 0, 0] }');
    expect(Object.keys(factorize(columns).keys)).toEqual(['data', 'shape', '__proto__']);
  });
});

test.each([
  ['a second column', [['a'], ['x']], /TypeError.*factorize\({ a, b }\)/],
  ['a third column', [['a'], undefined, ['x']], /TypeError.*factorize\({ a, b }\)/],
  ['a second Tensor', [['a'], tensor([1])], /TypeError/],
  ['rows as keys', [[['a', 1]]], /TypeError.*keys\[0\] is an Array.*{ a, b }/],
  ['a string', ['abc'], /TypeError.*keys is 'abc'/],
  ['no columns', [{}], /TypeError.*no columns/],
  ['unequal columns', [{ a: [1], b: [1, 2] }], /RangeError.*keys.b has length 2.*keys.a has 1/],
  ['a matrix', [tensor([[1, 2]])], /RangeError.*\[1,2\]/],
  ['a sorted symbol', [[Symbol()], { sort: true }], /TypeError.*symbol/],
  ['a huge sparse array', [new Array(1e9)], /RangeError.*at most/],
  ['an Arrow list', [arrow.vectorFromArray([[1], [2, 3]])], /TypeError.*List/],
  [
    'a code that is not in its dictionary',
    [
      chunkOf(new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()), [0, 1], {
        dictionary: arrow.vectorFromArray(['a'], new arrow.Utf8()),
      }),
    ],
    /RangeError.*keys\[1\] has code 1/,
  ],
])('%s is refused, and leaves no memory behind', (_, args, message) => {
  const { used } = info().memory;
  let error;
  try {
    factorize(...args);
  } catch (thrown) {
    error = thrown;
  }
  expect(String(error)).toMatch(message);
  expect(info().memory.used).toBe(used);
});
