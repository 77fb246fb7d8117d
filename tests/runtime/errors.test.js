import * as promising from 'segdist';
import { graph, groups, info, sum, upload } from 'segdist/sync';
import { failureOf } from '../support/compare.js';
import { ENTRIES } from '../support/entries.js';

const M = [
  [1, 2],
  [3, 4],
];
const COMPLEX = { data: new Float32Array(4), shape: [2], dtype: 'complex64' };
const LONG = 300_000;
const long = new Float32Array(LONG);
const resident = upload(long);
const prepared = groups([0, 1]);
const simple = graph({ size: 2, source: [0, 1], target: [1, 1] });
const typed = graph({
  nodeSets: { a: { size: 2 }, b: { size: 2 } },
  edgeSets: {
    ab: { from: 'a', to: 'b', source: [0], target: [1] },
    ba: { from: 'b', to: 'a', source: [0], target: [1] },
  },
});

function detached() {
  const data = new Float32Array(4);
  structuredClone(data.buffer, { transfer: [data.buffer] });
  return data;
}

/** A long array of zeros, with `value` far into it and again later. */
const spoilt = (Type, value) => new Type(LONG).fill(value, 200_001, 200_002).fill(value, -1);

// What is wrong, the verb, its arguments, and what the message must name after the verb.
const TYPE_ERRORS = [
  ['an unknown reducer', 'reduce', [M, 'avg'], /'avg'.*mean/],
  ['an inherited name as a reducer', 'reduce', [M, 'constructor'], /constructor/],
  ['an unknown option', 'sum', [M, { keepdims: true }], /keepdims.*keepDims/],
  ["another verb's option", 'segment', [M, [0, 2], 'sum', { size: 1 }], /size/],
  [
    'a string among numbers',
    'sum',
    [
      [
        [1, 2],
        [3, '4'],
      ],
    ],
    /x\[1\]\[1\] is '4'/,
  ],
  ['a string as a tensor', 'sum', ['12'], /x is '12'/],
  ['no input', 'sum', [], /x is undefined/],
  ['a DataView as a tensor', 'sum', [new DataView(new ArrayBuffer(8))], /x is/],
  ['a detached buffer', 'sum', [detached()], /x.*detached/],
  ['a detached row', 'sum', [[detached()]], /x.*detached/],
  ['an unsupported dtype', 'sum', [{ data: new Uint16Array(1), shape: [1], dtype: 'bfloat16' }], /bfloat16/],
  [
    'a dtype that the array does not store',
    'sum',
    [{ data: long, shape: [LONG], dtype: 'int32' }],
    /Float32Array.*int32/,
  ],
  ['exclude without axis', 'sum', [M, { exclude: true }], /exclude.*axis/],
  ['a string as an axis', 'sum', [M, { axis: '0' }], /axis is '0'/],
  ['a quantile without q', 'reduce', [M, 'quantile'], /q is undefined/],
  ['an order of complex values', 'reduce', [COMPLEX, 'max'], /max.*complex64/],
  ['weights with median', 'reduce', [[1, 2], 'median', { weights: [1, 1] }], /weights.*median/],
  ['complex weights', 'sum', [[1, 2], { weights: COMPLEX }], /weights is complex64/],
  ['count in a | list', 'scatter', [M, [0, 1], 'sum|count'], /count/],
  ['booleans as ids', 'scatter', [M, [true, false]], /index.*booleans/],
  ['a Groups with another size', 'scatter', [M, prepared, 'sum', { size: 3 }], /size is 3.*2/],
  ['a complex softmax', 'scatterSoftmax', [COMPLEX, [0, 0]], /complex64/],
  ['out of the wrong type', 'sum', [M, { out: new Float32Array(1) }], /out.*Float64Array/],
  ['out with several results', 'reduce', [M, ['sum', 'max'], { out: new Float64Array(1) }], /out/],
  ['out with keep', 'sum', [M, { out: new Float64Array(1), keep: true }], /out.*keep/],
  ['a controller as a signal', 'sum', [M, { signal: new AbortController() }], /signal/],
  ['onProgress that is no function', 'sum', [M, { onProgress: 1 }], /onProgress is 1/],
  [
    'an unknown node set',
    'graph',
    [{ nodeSets: { a: { size: 1 } }, edgeSets: { e: { from: 'a', to: 'z', source: [], target: [] } } }],
    /e\.to is 'z'/,
  ],
  ['graphs of two schemas', 'mergeGraphs', [[simple, typed]], /graphs\[1\].*schema/],
  ['a description in place of a graph', 'pool', [{ size: 2 }, 'target', 'sum', { value: M }], /g is/],
  ['an unknown tag', 'pool', [simple, 'targets', 'sum', { value: M }], /'targets'.*'target'/],
  ['an unknown edge set', 'pool', [typed, 'target', 'sum', { edgeSet: 'aa', value: [1] }], /'aa'.*ab, ba/],
  ['no edge set, where there are two', 'pool', [typed, 'target', 'sum', { value: [1] }], /edgeSet/],
  ['no set, with context', 'pool', [simple, 'context', 'sum', { value: M }], /edgeSet/],
  ['an unknown feature', 'broadcast', [simple, 'source', { feature: 'h' }], /'h'/],
  ['both value and feature', 'propagate', [simple, 'sum', { value: M, feature: 'h' }], /value.*feature/],
  ['an object as a key', 'factorize', [[1, {}]], /keys\[1\]/],
  ['no dtype', 'fromBytes', [new Uint8Array(4), {}], /dtype/],
  ['an unknown setting', 'configure', [{ thread: 2 }], /thread.*threads/],
];

const RANGE_ERRORS = [
  ['ragged typed rows', 'sum', [[Float32Array.of(1, 2), Float32Array.of(3, 4, 5)]], /x\[1\].*3.*2/],
  [
    'a row that is too long',
    'sum',
    [
      [
        [1, 2],
        [3, 4, 5],
      ],
    ],
    /x\[1\].*3.*2/,
  ],
  ['ragged rows', 'sum', [[[1, 2], [3]]], /x\[1\].*1.*2/],
  [
    'a shape that the data does not fill',
    'sum',
    [{ data: new Float32Array(5), shape: [2, 3] }],
    /5.*\[2,3\].*6/,
  ],
  ['a negative length', 'sum', [{ data: long, shape: [-1] }], /shape\[0\] is -1/],
  [
    'a view that leaves its array',
    'sum',
    [{ data: new Float32Array(4), shape: [2, 2], stride: [3, 1], offset: 0 }],
    /x/,
  ],
  ['an int64 beyond 2^53', 'sum', [spoilt(BigInt64Array, 2n ** 53n + 1n)], /x\[200001\].*2\^53/],
  ['a uint64 beyond 2^63', 'upload', [BigUint64Array.of(0n, 2n ** 64n - 1n)], /x\[1\].*2\^53/],
  ['a bigint beyond 2^53', 'sum', [[1n, -(2n ** 53n) - 1n]], /x\[1\].*2\^53/],
  ['an axis out of range', 'sum', [M, { axis: 2 }], /axis is 2.*-2 to 1/],
  ['a repeated axis', 'sum', [M, { axis: [1, -1] }], /axis.*twice/],
  ['the max of nothing', 'reduce', [[], 'max'], /max.*empty/],
  ['the argmin of nothing', 'reduce', [[], 'argmin', { empty: 0 }], /argmin/],
  ['q beyond 1', 'reduce', [M, 'quantile', { q: 50 }], /q is 50.*0…1/],
  [
    'an empty value that the dtype cannot hold',
    'scatter',
    [Uint8Array.of(1), [1], 'max', { empty: -1 }],
    /empty is -1.*uint8/,
  ],
  ['weights of the wrong shape', 'mean', [M, { weights: [1, 2, 3] }], /weights.*\[3\].*\[2,2\]/],
  ['a mean of the wrong shape', 'variance', [M, { axis: 0, mean: [1] }], /mean.*\[1\].*\[2\]/],
  [
    'an id beyond the size',
    'scatter',
    [[1, 2, 3, 4], [0, 1, 2, 7], 'sum', { size: 5 }],
    /^index\[3\] is 7, but size is 5$/,
  ],
  [
    'a bad id in a streamed index',
    'scatter',
    [long, spoilt(Int32Array, 5), 'sum', { size: 5 }],
    /index\[200001\] is 5/,
  ],
  [
    'a bad id beside resident values',
    'scatter',
    [resident, spoilt(Int32Array, -1), 'max', { size: 5 }],
    /index\[200001\] is -1/,
  ],
  [
    'a bad id in a selection',
    'scatter',
    [long, spoilt(Float64Array, 9), 'median', { size: 5 }],
    /index\[200001\] is 9/,
  ],
  ['a bad id, though the result is empty', 'scatter', [[1], [0], 'sum', { size: 0 }], /index\[0\] is 0/],
  ['an id that is not whole', 'scatter', [long, spoilt(Float32Array, 0.5)], /index\[200001\] is 0.5.*whole/],
  ['a missing id', 'scatter', [M, [0, null]], /index\[1\]/],
  [
    'an id that would wrap to 0',
    'scatter',
    [long, spoilt(BigInt64Array, 2n ** 32n), 'sum', { size: 5 }],
    /index\[200001\] is 4294967296/,
  ],
  [
    'an id that would wrap to ignoreIndex',
    'scatter',
    [long, spoilt(Uint32Array, 2 ** 32 - 1), 'sum', { size: 5, ignoreIndex: -1 }],
    /index\[200001\] is 4294967295/,
  ],
  ['too few ids', 'scatter', [M, [0]], /index has length 1.*2/],
  ['an index of two columns', 'scatter', [M, M], /index has shape \[2,2\]/],
  ['a negative size', 'scatter', [M, [0, 0], 'sum', { size: -1 }], /size is -1/],
  ['a | list without features', 'scatter', [[1], [0], 'sum|max'], /sum\|max/],
  ['offsets that decrease', 'segment', [long, spoilt(Int32Array, 3)], /offsets\[200002\] is 0/],
  ['an offset beyond the rows', 'segment', [M, [0, 3]], /offsets\[1\] is 3.*0…2/],
  ['no offsets', 'segment', [M, []], /offsets/],
  [
    'an id beyond the slices',
    'gather',
    [
      M,
      [
        [0, 1],
        [2, 0],
      ],
    ],
    /index\[1\]\[0\] is 2.*2 slices/,
  ],
  ['a negative id', 'groups', [[0, -1]], /index\[1\] is -1/],
  ['an id beyond the size', 'scatterSoftmax', [M, [0, 1], { size: 1 }], /index\[1\] is 1, but size is 1/],
  ['out of the wrong length', 'sum', [M, { out: new Float64Array(2) }], /out has length 2.*1/],
  ['out within an input', 'sum', [long, { out: long.subarray(-1) }], /out overlaps/],
  [
    'out within a strided input',
    'sum',
    [{ data: long, shape: [2], stride: [2], offset: 0 }, { out: long.subarray(0, 1) }],
    /out overlaps/,
  ],
  [
    'an edge to no node',
    'graph',
    [{ size: 2, source: [0, 1], target: [1, 2] }],
    /edges\.target\[1\] is 2.*2 nodes/,
  ],
  [
    'an edge across components',
    'graph',
    [{ sizes: [1, 1], source: [0, 0], target: [0, 1] }],
    /edges.*edge 1.*component 0.*component 1/,
  ],
  [
    'more sources than targets',
    'graph',
    [{ size: 2, source: [0, 1], target: [1] }],
    /target has length 1.*2/,
  ],
  [
    'a feature with too few rows',
    'graph',
    [{ nodeSets: { a: { size: 3, features: { h: M } } } }],
    /a\.features\.h.*3 rows/,
  ],
  [
    'sets that meet at different nodes',
    'pool',
    [typed, 'target', 'sum', { edgeSet: ['ab', 'ba'], value: [[1], [1]] }],
    /ba.*ab/,
  ],
  ['a value with too many rows', 'broadcast', [simple, 'source', { value: [1, 2, 3] }], /value.*\[3\].*2/],
  [
    'weights for other heads',
    'propagate',
    [
      simple,
      'sum',
      {
        value: M,
        weights: [
          [1, 2, 3],
          [1, 2, 3],
        ],
      },
    ],
    /weights.*\[2,3\].*\[2,2\]/,
  ],
  ['a value that the dtype cannot hold', 'tensor', [[1, 256], { dtype: 'uint8' }], /\[1\] is 256.*uint8/],
  ['a part of an element', 'fromBytes', [new Uint8Array(5), { dtype: 'float32' }], /5.*4/],
  [
    'a number beyond the float32 beside it',
    'cdist',
    [[1, 1e39], Float32Array.of(1, 2)],
    /x\[1\] is 1e\+39.*float32/,
  ],
  ['a bad V for an empty set', 'pointSet', [[], { metric: 'seuclidean', V: [1, -2] }], /V\[1\] is -2/],
  [
    'a result beyond any count of bytes',
    'sum',
    [{ data: new Float32Array(0), shape: [0, ...Array(25).fill(2 ** 50)] }, { axis: 0 }],
    /needs at least \d+ bytes/,
  ],
  ['no threads', 'configure', [{ threads: 0 }], /threads is 0/],
];

describe.each(ENTRIES)('%s', (_, library) => {
  describe.each([
    ['TypeError', TYPE_ERRORS],
    ['RangeError', RANGE_ERRORS],
  ])('gives a %s, and loses no memory, for', (name, table) => {
    test.each(table)('%s in %s', async (_, verb, args, message) => {
      const before = info().memory.used;
      const error = await failureOf(() => library[verb](...args));
      expect(`${error}`).toMatch(`${name}: ${verb}: `);
      expect(error.message.slice(verb.length + 2)).toMatch(message);
      expect(info().memory.used).toBe(before);
      expect(sum(M).toArray()).toBe(10);
    });
  });
});

test('an async verb reports every error by rejecting', async () => {
  const helpers = ['tensor', 'fromBytes', 'factorize', 'configure'];
  const rows = [...TYPE_ERRORS, ...RANGE_ERRORS].filter(([, verb]) => !helpers.includes(verb));
  const outcomes = await Promise.allSettled(rows.map(([, verb, args]) => promising[verb](...args)));
  expect(outcomes.filter(({ status }) => status !== 'rejected')).toEqual([]);
});
