// Saving and loading a set. tests/files has the container's own tests.
import { Buffer } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers';
import * as promised from 'segdist';
import { info, knn, loadPointSet, pointSet } from 'segdist/sync';
import { forge, parse, replaceList } from '../files/support.js';
import { METRICS_AND_DTYPES } from '../support/metrics.js';
import { checkSameResults } from '../support/neighbours.js';
import { forProblems } from '../support/properties.js';
import { createRandom } from '../support/random.js';
import { SAMPLE } from './support/sample.js';

function bytesOf(set) {
  const bytes = Buffer.concat([...set.save()]);
  set.dispose();
  return bytes;
}

const sample = readFileSync(SAMPLE.file);
afterEach(() => expect(info().memory.used).toBe(0));

test.each(METRICS_AND_DTYPES)(
  'a set for %s in %s gives the same bits, and the same file, once loaded',
  (metric, dtype) => {
    forProblems({ metric, dtype, m: [1, 9], n: [2, 200], width: [1, 30], runs: 2 }, ({ x, y, options }) => {
      const set = pointSet(y, { metric, ...options });
      set.remove(0);
      const want = knn(x, set, 5);
      const bytes = bytesOf(set);
      const loaded = loadPointSet(bytes);
      checkSameResults(knn(x, loaded, 5, { metric, ...options }), want);
      expect(bytesOf(loaded).equals(bytes)).toBe(true);
    });
  },
);

test.each([
  { metric: 'minkowski', p: Infinity },
  { metric: 'seuclidean', V: [Infinity, 2] },
  { metric: 'haversine', degrees: 'lng,lat', unit: 'km' },
])('the options of $metric are kept', (options) => {
  const loaded = loadPointSet(bytesOf(pointSet([[100, 2]], options)));
  checkSameResults(knn([3, 4], loaded, 1), knn([3, 4], [[100, 2]], 1, options));
  loaded.dispose();
});

test('ids of any text survive', () => {
  const ids = [
    '',
    '\0',
    '\ud800',
    '"\\\n',
    '😀',
    'e\u0301',
    '__proto__',
    '1',
    1,
    -(2 ** 53) + 1,
    'x'.repeat(3e6),
  ];
  const loaded = loadPointSet(bytesOf(pointSet({ data: new Float32Array(11), shape: [11, 1] }, { ids })));
  expect(loaded.ids()).toEqual(ids);
  loaded.dispose();
});

test('an empty set keeps what it had decided', () => {
  const undecided = loadPointSet(bytesOf(pointSet([], { storage: 'int8', ids: [] })));
  expect([undecided.dim, undecided.storage, undecided.add([1, 2], 'a')]).toEqual([0, 'int8', 0]);
  undecided.remove('a');
  const emptied = loadPointSet(bytesOf(undecided));
  expect([emptied.dim, emptied.size, emptied.nextIndex]).toEqual([2, 0, 1]);
  expect(() => emptied.add([1, 2])).toThrow('has ids');
  emptied.dispose();
});

test('a set that began with integers still refuses to round', () => {
  const loaded = loadPointSet(bytesOf(pointSet([Int8Array.of(1)])));
  expect(() => loaded.add([0.1])).toThrow('would be rounded');
  loaded.dispose();
});

test('changes between the chunks of a save do not reach the file', () => {
  const rows = { data: Float32Array.from({ length: 6e5 }, (_, i) => i), shape: [6000, 100] };
  const [set, want] = [pointSet(rows), bytesOf(pointSet(rows))];
  const chunks = [];
  for (const chunk of set.save()) {
    chunks.push(chunk);
    set.remove(5999 - chunks.length);
    set.upsert(new Float32Array(100), 4000 + chunks.length);
    set.add(new Float32Array(100));
  }
  expect(Buffer.concat(chunks).equals(want)).toBe(true);
  set.dispose();
});

test('a save can be read only once', () => {
  const set = pointSet([[1]]);
  const saved = set.save();
  set.dispose();
  expect([...saved].length).toBeGreaterThan(0);
  expect(() => [...saved]).toThrow('only once');
});

test('the sample file opens', () => {
  const set = loadPointSet(sample);
  const { ids, indices, distances } = knn([1, 1, 1], set, 3);
  expect([set.metric, set.storage, set.nextIndex, set.ids()]).toEqual(['cityblock', 'int8', 4, SAMPLE.ids]);
  expect(set.get(SAMPLE.ids).toArray()).toEqual(SAMPLE.rows);
  expect({ ids, indices: indices.toArray(), distances: distances.toArray() }).toEqual(SAMPLE.nearest);
  set.dispose();
});

describe('a file whose checksums are right, but not its contents', () => {
  const setting = (key, value) => (parts) => (parts.header.__metadata__[key] = JSON.stringify(value));
  const writing = (name, method, value) => (parts) =>
    parts.data[method](value, parts.header[name].data_offsets[0]);

  test.each([
    [setting('metric', 'nearest'), "unknown metric 'nearest'"],
    [setting('metric', 'haversine'), 'needs floats'],
    [setting('options', { p: 3 }), 'p is not an option'],
    [setting('storage', 'float16'), 'rows has the wrong dtype'],
    [setting('next_index', 3), 'next_index'],
    [setting('next_index', 2 ** 31), 'next_index'],
    [writing('indices', 'writeInt32LE', -1), 'indices do not ascend'],
    [writing('indices', 'writeInt32LE', 2), 'indices do not ascend'],
    [writing('scales', 'writeFloatLE', NaN), 'scale'],
    [(parts) => replaceList(parts, 'ids', '["a","b"]'), 'one id for each row'],
    [(parts) => replaceList(parts, 'ids', '["a",{},1]'), 'one id for each row'],
    [(parts) => replaceList(parts, 'ids', '["a",1,"a"]'), 'repeated'],
  ])('is refused, in case %#', (edit, why) => {
    expect(() => loadPointSet(forge(sample, edit))).toThrow(new RegExp(`source is damaged: .*${why}`));
  });

  test('is refused if its rows do not suit its metric', () => {
    const forged = forge(bytesOf(pointSet([[1, 2, 3]])), setting('metric', 'haversine'));
    expect(() => loadPointSet(forged)).toThrow(/source is damaged: .*width 3/);
  });

  test('either gives a set that works or is refused, and takes little memory', () => {
    const random = createRandom(1);
    const files = [
      sample,
      bytesOf(pointSet([[1, 2]], { metric: 'seuclidean', V: [1, 2] })),
      bytesOf(pointSet([[1, 2]], { metric: 'bithamming' })),
      bytesOf(pointSet([], { metric: 'kl', storage: 'float16' })),
    ];
    const ODD = [
      null,
      -1,
      0,
      1,
      2,
      3,
      0.5,
      2 ** 24,
      2 ** 31,
      1e300,
      '',
      'int8',
      'float64',
      'kl',
      [],
      {},
      true,
    ];
    const edits = [
      ({ data }) => (data[random.int(0, data.length)] = random.int(0, 255)),
      ({ header: { __metadata__: fields } }) => {
        const key = random.pick(['metric', 'options', 'storage', 'exact', 'next_index', 'partitions']);
        fields[key] = JSON.stringify(
          random.pick([...ODD, undefined, { p: 'x', unit: 1, degrees: 'lat,lng' }]),
        );
      },
      ({ header }) => header.rows.shape.splice(random.int(0, 1), 1, random.pick(ODD)),
      ({ header }) => header.rows.shape.reverse(),
      ({ header }) => (header.rows.dtype = random.pick(['F64', 'F32', 'F16', 'I8', 'U8'])),
    ];
    const { reserved } = info().memory;
    let opened = 0;
    for (let run = 0; run < 1500; run++) {
      const file = forge(random.pick(files), (parts) => {
        for (let count = random.int(1, 2); count > 0; count--) random.pick(edits)(parts);
      });
      let set;
      try {
        set = loadPointSet(random.chance(0.5) ? file : [file]);
      } catch (error) {
        expect(error.message).toMatch(/^loadPointSet: source is (damaged|cut short|foreign)/);
        continue;
      }
      expect(set.get(set.ids()).shape[0]).toBe(parse(file).header.rows.shape[0]);
      if (set.size) expect(knn(set, set, 1).indices.shape).toEqual([set.size, 1]);
      set.dispose();
      opened++;
    }
    expect(opened).toBeGreaterThan(100);
    expect(info().memory.reserved - reserved).toBeLessThan(2 ** 24);
  });
});

describe('the event loop turns', () => {
  const large = () => pointSet({ data: new Float32Array(1 << 20), shape: [1 << 17, 8] });

  test('before the first chunk of a save that is read with for await', async () => {
    const set = large();
    const chunks = set.save()[Symbol.asyncIterator]();
    const want = Buffer.concat([...set.save()]);
    set.dispose();
    let turned = false;
    setImmediate(() => (turned = true));
    const got = [(await chunks.next()).value];
    expect(turned).toBe(true);
    for await (const chunk of chunks) got.push(chunk);
    expect(Buffer.concat(got).equals(want)).toBe(true);
  });

  test('while a source is read whose promises settle at once', async () => {
    const bytes = bytesOf(large());
    const events = [];
    async function* source() {
      setImmediate(() => events.push('turn'));
      yield bytes.subarray(0, 3 << 20);
      events.push('last chunk');
      yield bytes.subarray(3 << 20);
    }
    (await promised.loadPointSet(source())).dispose();
    expect(events).toEqual(['turn', 'last chunk']);
  });
});
