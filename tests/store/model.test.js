// A PointSet follows a plain Map through random changes, searches in flight, saves and loads.
import { Buffer } from 'node:buffer';
import * as promised from 'segdist';
import * as sd from 'segdist/sync';
import { checkSame } from '../support/neighbours.js';
import { createRandom, filled } from '../support/random.js';

/** What a set should hold: for each id, its index and its row as stored. */
class Model {
  points = new Map();
  nextIndex = 0;

  constructor(options, width) {
    Object.assign(this, { options, width });
  }

  put(ids, rows) {
    // storage.test.js checks how rows are rounded.
    const alone = sd.pointSet(rows, this.options);
    const { data } = alone.get(alone.ids());
    alone.dispose();
    ids.forEach((id, i) => {
      const index = this.points.get(id)?.index ?? this.nextIndex++;
      this.points.set(id, { index, row: data.subarray(i * this.width, (i + 1) * this.width) });
    });
  }

  /** A Map keeps the order of arrival, which is that of the indices. */
  freeze() {
    const points = [...this.points.values()];
    const data = new (this.options.storage === 'float64' ? Float64Array : Float32Array)(
      points.length * this.width,
    );
    points.forEach(({ row }, i) => data.set(row, i * this.width));
    const matrix = { data, shape: [points.length, this.width] };
    return { ids: [...this.points.keys()], indices: points.map(({ index }) => index), matrix };
  }
}

function checkNeighbours(found, want, { ids, indices }, hasIds) {
  const positions = [...want.indices.data];
  checkSame(
    'indices',
    found.indices.data,
    positions.map((at) => indices[at] ?? -1),
  );
  checkSame('distances', found.distances.data, want.distances.data);
  if (hasIds) {
    checkSame(
      'ids',
      found.ids,
      positions.map((at) => ids[at] ?? null),
    );
  } else {
    expect(found.ids).toBeUndefined();
  }
}

function checkContents(set, { ids, matrix }) {
  checkSame('ids', set.ids(), ids);
  checkSame('rows', set.get(ids).data, matrix.data);
}

async function follow({ seed, metric, storage, width, bulk, hasIds }) {
  const random = createRandom(seed);
  const model = new Model({ metric, storage }, width);
  let set = sd.pointSet({ data: new Float32Array(0), shape: [0, width] }, { metric, storage });
  /** Checks that are due once later changes have been made. */
  const pending = [];
  let made = 0;

  // Coarse values make ties, which must go by index wherever the rows have moved.
  const rowsOf = (count) => ({
    data: filled(Float32Array, count * width, () => random.int(1, 9) / 7),
    shape: [count, width],
  });
  const anyCount = () => random.pick([1, 1, 5, random.int(0, bulk)]);
  const newIds = (count) =>
    filled(Array, count, (i) => (hasIds ? (++made % 2 ? `é${made}` : -made) : model.nextIndex + i));
  const someIds = (count) => {
    const share = count / model.points.size;
    return [...model.points.keys()].filter(() => random.chance(share)).reverse();
  };

  /** The same filter for the set, and for the matrix of its points. */
  function anyFilter({ ids, indices }, m) {
    const byIndex = (value) => filled(Int32Array, model.nextIndex, value);
    const byPosition = (array) => indices.map((index) => array[index]);
    const share = random.pick([0.05, 0.9]);
    switch (random.pick(['none', 'none', 'mask', 'only', 'batch'])) {
      case 'mask': {
        const mask = byIndex(() => random.chance(share));
        return [{ mask }, { mask: byPosition(mask) }];
      }
      case 'only': {
        const mask = ids.map(() => random.chance(share));
        return [{ only: ['unknown', ...ids.filter((_, i) => mask[i])] }, { mask }];
      }
      case 'batch': {
        const [queryBatch, pointBatch] = [filled(Array, m, (i) => i % 3), byIndex(() => random.int(0, 2))];
        return [
          { queryBatch, pointBatch },
          { queryBatch, pointBatch: byPosition(pointBatch) },
        ];
      }
      default:
        return [{}, {}];
    }
  }

  const steps = {
    add(count = anyCount()) {
      const [ids, rows] = [newIds(count), rowsOf(count)];
      expect(set.add(rows, hasIds ? ids : undefined)).toBe(model.nextIndex);
      model.put(ids, rows);
    },
    upsert() {
      const ids = [...someIds(anyCount()), ...newIds(hasIds ? random.int(0, 3) : 0)];
      if (!hasIds && ids.length === 0) return;
      const rows = rowsOf(ids.length);
      set.upsert(rows, ids);
      model.put(ids, rows);
    },
    remove() {
      const ids = someIds(anyCount());
      expect(set.remove([...ids, 'unknown', ...ids])).toBe(ids.length);
      for (const id of ids) model.points.delete(id);
    },
    search() {
      const frozen = model.freeze();
      const queries = rowsOf(random.pick([1, 1, 3, 40]));
      const [ofSet, ofMatrix] = anyFilter(frozen, queries.shape[0]);
      const k = random.pick([1, 10]);
      const want = sd.knn(queries, frozen.matrix, k, { metric, ...ofMatrix });
      const found = promised.knn(queries, set, k, ofSet);
      const r = want.distances.data[0];
      const near = promised.radius(queries, set, r, { ...ofSet, maxNeighbors: 20 });
      pending.push(async () => {
        checkNeighbours(await found, want, frozen, hasIds);
        const wantNear = sd.radius(queries, frozen.matrix, r, { metric, ...ofMatrix, maxNeighbors: 20 });
        checkNeighbours(await near, wantNear, frozen, hasIds);
      });
    },
    save() {
      const [frozen, saved] = [model.freeze(), set.save()];
      pending.push(() => {
        const loaded = sd.loadPointSet(saved);
        checkContents(loaded, frozen);
        loaded.dispose();
      });
    },
    restart() {
      const bytes = Buffer.concat([...set.save()]);
      set.dispose();
      set = sd.loadPointSet(bytes);
    },
    async settle() {
      for (const check of pending.splice(0)) await check();
    },
  };

  steps.add(bulk);
  const names = ['add', 'upsert', 'remove', 'search'].flatMap((name) => [name, name, name]);
  for (let step = 0; step < 60; step++) {
    const name = random.pick([...names, 'save', 'restart', 'settle']);
    // Without a turn of the event loop, the searches are still in flight at the next change.
    if (name === 'settle') await steps.settle();
    else steps[name]();
    expect([set.size, set.nextIndex]).toEqual([model.points.size, model.nextIndex]);
  }
  await steps.settle();
  checkContents(set, model.freeze());
  set.dispose();
}

describe.each(['float64', 'float32', 'float16', 'int8'])('in %s', (storage) => {
  test.each([
    ['the prefilter', { metric: 'cosine', width: 300, bulk: 700, hasIds: true }],
    ['tiles', { metric: 'hellinger', width: 9, bulk: 200, hasIds: false }],
    ['the tree', { metric: 'euclidean', width: 3, bulk: 6000, hasIds: true }],
  ])('a set that is searched by %s', async (_, shape) => {
    const used = sd.info().memory.used;
    await follow({ seed: storage.length + Number(storage.slice(-1)), storage, ...shape });
    expect(sd.info().memory.used).toBe(used);
  });
});
