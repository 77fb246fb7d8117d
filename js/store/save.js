// Saving a set as a safetensors file. docs/reference/files.md describes it.
import { defer } from '#host';
import { writeFile } from '../files/write.js';
import { Handle, stateOf, Store } from '../runtime/store.js';
import { float32, float64, int8, int32 } from '../tensor/dtypes.js';
import { numberOf, positionOf } from './blocks.js';
import { REMOVED } from './directory.js';

/**
 * @import { Entry } from '../files/write.js'
 * @import { Block } from './blocks.js'
 * @import { PointStore } from './state.js'
 */

export const FORMAT = { name: 'PointSet', version: 1 };
/** The options of a metric that are arrays, and so are saved as tensors. */
export const ARRAY_OPTIONS = /** @type {const} */ (['V', 'VI']);

/** The points of a set as they were at one moment, in order of index. */
class FrozenPoints extends Store {
  /** @param {PointStore} set */
  constructor({ blocks, directory, index }) {
    super();
    blocks.shareWith(this);
    if (index?.saved) this.hold(index.store);
    this.byNumber = blocks.byNumber.slice();
    this.listOf = blocks.byNumber.map(({ list }) => list);
    this.entries = directory.entries;
    this.entries.readers++;
  }

  release() {
    super.release();
    if (this.holders === 0) this.entries.readers--;
  }

  /**
   * The longest runs of points that follow each other both in the directory and in a block.
   * @returns {Generator<{ entry: number, count: number, block: Block, position: number }>}
   */
  *runs() {
    const { slots, length } = this.entries;
    for (let entry = 0, count; entry < length; entry += count) {
      const slot = slots[entry];
      count = 1;
      if (slot === REMOVED) continue;
      while (entry + count < length && slots[entry + count] === slot + count && positionOf(slot + count))
        count++;
      yield { entry, count, block: this.byNumber[numberOf(slot)], position: positionOf(slot) };
    }
  }

  /**
   * One int32 for each point, in pieces.
   * @param {(entry: number) => number} valueOf
   */
  *column(valueOf) {
    const { slots, length } = this.entries;
    const piece = new Int32Array(4096);
    for (let entry = 0; entry < length;) {
      let count = 0;
      for (; entry < length && count < piece.length; entry++) {
        if (slots[entry] !== REMOVED) piece[count++] = valueOf(entry);
      }
      yield piece.subarray(0, count);
    }
  }

  *ids() {
    const { slots, length, ids = [] } = this.entries;
    for (let entry = 0; entry < length; entry++) if (slots[entry] !== REMOVED) yield ids[entry];
  }
}

/**
 * The tensors, in the order in which loading needs them.
 * @param {PointStore} set
 * @param {FrozenPoints} points
 * @param {Entry[] | undefined} ofIndex
 */
function tensorsOf(set, points, ofIndex) {
  const { size, width, storage = float32 } = set;
  const { indices, slots, ids } = points.entries;
  const rowBytes = width * storage.bytes;
  /** @type {Entry[]} */
  const tensors = [];
  for (const name of ARRAY_OPTIONS) {
    const array = set.metric.options[name];
    if (array) tensors.push({ name, dtype: float64, shape: array.shape, pieces: () => [array.data] });
  }
  const addColumn = (/** @type {string} */ name, /** @type {(entry: number) => number} */ valueOf) =>
    tensors.push({ name, dtype: int32, shape: [size], pieces: () => points.column(valueOf) });
  addColumn('indices', (entry) => indices[entry]);
  if (ids) tensors.push({ name: 'ids', list: () => points.ids() });
  if (ofIndex) {
    tensors.push(...ofIndex);
    addColumn('lists', (entry) => points.listOf[numberOf(slots[entry])]);
  }
  tensors.push({
    name: 'rows',
    dtype: storage,
    shape: [size, width],
    *pieces() {
      for (const { block, position, count } of points.runs()) {
        yield { at: block.rowsAt + position * rowBytes, bytes: count * rowBytes };
      }
    },
  });
  if (storage !== int8) return tensors;
  tensors.push({
    name: 'scales',
    dtype: float32,
    shape: [size],
    *pieces() {
      for (const { block, position, count } of points.runs())
        yield { at: block.scaleAt(position), bytes: 4 * count };
    },
  });
  return tensors;
}

/** @param {PointStore} set */
function metadataOf({ metric, storage, exact, nextIndex }) {
  const scalars = Object.entries(metric.options).filter(([, value]) => typeof value !== 'object');
  return {
    metric: metric.name,
    // JSON has no infinity.
    options: Object.fromEntries(
      scalars.map(([name, value]) => [name, value === Infinity ? 'Infinity' : value]),
    ),
    storage: metric.packedBits ? undefined : storage?.name,
    exact,
    next_index: nextIndex,
  };
}

/** What `save` returns. It holds the set's rows as they were until it has been read, or is disposed of. */
export class SavedSet extends Handle {
  /** @type {Iterable<Uint8Array> | undefined} */
  #chunks;

  /** @param {PointStore} set */
  constructor(set) {
    const store = new FrozenPoints(set);
    super('SavedSet', { store });
    store.release();
    const index = set.index?.saved?.();
    this.#chunks = writeFile(
      FORMAT,
      { ...metadataOf(set), ...index?.metadata },
      tensorsOf(set, store, index?.tensors),
    );
  }

  *[Symbol.iterator]() {
    for (const chunk of this.#read()) if (chunk.length) yield chunk;
  }

  /** The first chunk takes a pass over the whole set, during which this lets the event loop turn. */
  async *[Symbol.asyncIterator]() {
    for (const chunk of this.#read()) {
      if (chunk.length) yield chunk;
      else await new Promise((resolve) => defer(() => resolve(undefined)));
    }
  }

  *#read() {
    const chunks = this.#chunks;
    if (!chunks) throw new TypeError('PointSet.save: its chunks can be read only once; call save() again');
    this.#chunks = undefined;
    const check = () => stateOf(this, 'PointSet.save: its result');
    try {
      check();
      for (const chunk of chunks) {
        yield chunk;
        check();
      }
    } finally {
      this.dispose();
    }
  }
}
