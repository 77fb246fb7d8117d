// What partition does to a set, apart from recall.
import * as promising from 'segdist';
import { info, knn, loadPointSet, partition, pointSet, radius } from 'segdist/sync';
import { forge } from '../files/support.js';
import { withHandles } from '../support/entries.js';
import { createRandom } from '../support/random.js';
import { withThreads } from '../support/threads.js';
import { changeAThird, DATA, expectRecalls, partitioned } from './support.js';

const make = DATA.smooth(createRandom(1), 48);
const [points, queries] = [make(12_000), make(200)];
const ROUGH = { recall: 0.6 };
const bytesOf = (set) => Buffer.concat([...set.save()]);

test('search without recall stays exact, and every row stays as it was', () =>
  withHandles((hold) => {
    const [plain, set] = [hold(pointSet(points)), hold(partitioned(points))];
    expect(knn(queries, set, 7)).toEqual(knn(queries, plain, 7));
    expect(knn(queries, set, 7, { recall: 1 })).toEqual(knn(queries, plain, 7));
    expect(radius(queries, set, 4)).toEqual(radius(queries, plain, 4));
    expect(set.get(set.ids()).data).toEqual(points.data);
    expect(knn(queries, set, 7, ROUGH)).not.toEqual(knn(queries, plain, 7));
  }));

test('a matrix, an unpartitioned set and a set too small to partition are searched exactly', () =>
  withHandles((hold) => {
    const exact = knn(queries, points, 3);
    expect(knn(queries, points, 3, ROUGH)).toEqual(exact);
    expect(knn(queries, hold(pointSet(points)), 3, ROUGH)).toEqual(exact);
    expect(
      knn(
        [1, 1],
        hold(
          partitioned([
            [0, 0],
            [1, 2],
          ]),
        ),
        1,
        ROUGH,
      ).indices.toArray(),
    ).toEqual([1]);
    expect(hold(partitioned([])).size).toBe(0);
  }));

test('the seed alone decides the result, whatever the threads and the entry point', () =>
  withHandles(async (hold) => {
    const build = async (sd, options) => {
      const set = hold(await sd.pointSet(points, { metric: 'cosine' }));
      await sd.partition(set, options);
      return { file: bytesOf(set).toString('base64'), found: await sd.knn(queries, set, 5, ROUGH) };
    };
    const want = await withThreads(1, () => build({ pointSet, partition, knn }));
    expect(await withThreads(3, () => build(promising, { seed: 0 }))).toEqual(want);
    expect((await build(promising, { seed: 1 })).found).not.toEqual(want.found);
  }));

test.each(['float32', 'float16', 'int8'])('partitions add at most a tenth to a set in %s', (storage) =>
  withHandles((hold) => {
    const before = info().memory.used;
    const set = hold(pointSet(points, { storage }));
    const plain = info().memory.used - before;
    partition(set);
    partition(set, { seed: 1 });
    knn(queries, set, 1, ROUGH);
    expect(info().memory.used - before).toBeLessThan(1.1 * plain);
    set.dispose();
    expect(info().memory.used).toBe(before);
  }),
);

test.each(['euclidean', 'cosine', 'dot'])('rows that are zero or not finite do no harm, by %s', (metric) =>
  withHandles((hold) => {
    const data = points.data.slice();
    for (let row = 0; row < 600; row++) {
      if (row % 4 === 0) data.fill(0, row * 48, (row + 1) * 48);
      else if (row % 4 === 1 || row < 8) data[row * 48] = [0, NaN, Infinity, -Infinity][row % 4];
    }
    const set = hold(partitioned({ ...points, data }, { metric }));
    expectRecalls(set, queries, 10, {}, [0.9]);
    const nan = Array(48).fill(NaN);
    expect(knn(nan, set, 2, ROUGH)).toEqual(knn(nan, set, 2));
  }),
);

test.each([NaN, 0, 7])('a set in which every value is %p can be partitioned', (value) =>
  withHandles((hold) => {
    const set = hold(
      partitioned({ data: new Float32Array(3200 * 48).fill(value), shape: [3200, 48] }, { metric: 'cosine' }),
    );
    expect(knn(queries, set, 3, ROUGH).distances).toEqual(knn(queries, set, 3).distances);
  }),
);

describe('while it runs', () => {
  test('the set can be searched and changed, and a changed row is always found', () =>
    withHandles(async (hold) => {
      const [set, plain] = [hold(partitioned(points)), hold(pointSet(points))];
      const fresh = make(400);
      const row = (i) => fresh.data.subarray(48 * i, 48 * (i + 1));
      let changes = 0;
      const onProgress = () => {
        if (changes === 400) return;
        for (const each of [set, plain]) {
          each.upsert(row(changes), 30 * changes);
          each.remove(30 * changes + 1);
        }
        expect(knn(row(changes), set, 2)).toEqual(knn(row(changes++), plain, 2));
      };
      await Promise.all([0, 1].map((seed) => promising.partition(set, { seed, onProgress })));
      expect(changes).toBeGreaterThan(10);
      expect(knn(queries, set, 3)).toEqual(knn(queries, plain, 3));
      const { indices } = knn(fresh, set, 1, { recall: 0.1 });
      expect([...indices.data.subarray(0, changes)]).toEqual(
        Array.from({ length: changes }, (_, i) => 30 * i),
      );
    }));

  test.each([0.1, 0.6, 0.95])('an abort at %d of the way leaves a set that meets its recall', (when) =>
    withHandles(async (hold) => {
      const set = hold(partitioned(points));
      const controller = new AbortController();
      const onProgress = (fraction) => fraction > when && controller.abort(new Error('enough'));
      await expect(
        promising.partition(set, { seed: 1, signal: controller.signal, onProgress }),
      ).rejects.toThrow('enough');
      expect(knn(queries, set, 3)).toEqual(knn(queries, points, 3));
      expectRecalls(set, queries, 10, {}, [0.9]);
    }),
  );

  test('the set can be disposed of', async () => {
    const before = info().memory.used;
    const set = pointSet(points);
    const running = promising.partition(set);
    set.dispose();
    await running;
    expect(info().memory.used).toBe(before);
  });
});

describe('a saved set', () => {
  test.each(['float64', 'int8'])('keeps its partitions, in %s', (storage) =>
    withHandles((hold) => {
      const set = hold(partitioned(points, { storage, metric: 'dot' }));
      changeAThird(set, make);
      const saved = set.save();
      const want = knn(queries, set, 2, ROUGH);
      set.remove(set.ids().slice(0, 4000));
      expect(knn(queries, hold(loadPointSet(saved)), 2, ROUGH)).toEqual(want);
    }),
  );

  test('with forged partitions is refused, or is safe to search', () =>
    withHandles((hold) => {
      const bytes = bytesOf(hold(partitioned(make(3100), { storage: 'int8' })));
      const random = createRandom(2);
      for (const name of [
        'centroids',
        'samples',
        'sample_neighbors',
        'neighbor_depths',
        'cluster_depths',
        'changed',
      ]) {
        const forged = forge(bytes, ({ header, data }) => {
          const [first, end] = header[name].data_offsets;
          for (let at = first; at < end; at += random.int(1, 9)) data[at] = random.pick([0, 127, 128, 255]);
        });
        const mask = new Uint8Array(3100).fill(1, 100);
        expect(knn(queries, hold(loadPointSet(forged)), 1, { ...ROUGH, mask }).indices.data).not.toContain(
          -1,
        );
      }
      const beyond = forge(
        bytes,
        ({ header }) => void (header.__metadata__.partitions = '{"index_limit":3101}'),
      );
      expect(() => loadPointSet(beyond)).toThrow('its partitions have impossible sizes');
    }));
});

test('refuses what it cannot use', () =>
  withHandles((hold) => {
    expect(() => partition([[1, 2]])).toThrow('partition: set is an Array, but must be a PointSet');
    expect(() => partition(hold(pointSet([[1]], { metric: 'cityblock' })))).toThrow(
      "the PointSet's metric is cityblock, but must be euclidean, sqeuclidean, cosine or dot",
    );
    expect(() => partition(hold(pointSet([[1]])), { seed: -1 })).toThrow(RangeError);
    for (const recall of [0, 95, NaN]) expect(() => knn([1], [[1]], 1, { recall })).toThrow(RangeError);
    expect(() => knn([1], [[1]], 1, { recall: 'high' })).toThrow(TypeError);
  }));
