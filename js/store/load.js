// Loading a set from its file. A checksum can be forged, so all that the kernels trust is checked here.
import { readMetric } from '../distance/metrics.js';
import { checkRows } from '../distance/rows.js';
import { readFile } from '../files/read.js';
import { readPartitions } from '../partition/partitions.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { viewOf } from '../runtime/transfer.js';
import { isId } from '../search/ids.js';
import { float32, float64, int8, int32, uint8 } from '../tensor/dtypes.js';
import { Operand } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { positionOf } from './blocks.js';
import { mapIds } from './directory.js';
import { PointSet } from './point-set.js';
import { ARRAY_OPTIONS, FORMAT } from './save.js';
import { PointStore } from './state.js';
import { beginRows, prepareRuns, prepareSpace, readStorage } from './storage.js';
import { MAX_IDS } from './write.js';

/**
 * @import { SavedFile } from '../files/read.js'
 * @import { Partitions } from '../partition/partitions.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Id } from '../search/ids.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 */

const OPTIONS = handleOptions();
/** Memory is taken for about this much of the file at a time, as a stream may have less than it claims. */
const READ_BYTES = 1 << 20;

/**
 * Runs the checks that a user's arguments go through. In a file, what they refuse is damage.
 * @template T
 * @param {SavedFile} file
 * @param {() => T} check
 */
function checked(file, check) {
  try {
    return check();
  } catch (error) {
    throw file.damaged(/** @type {Error} */ (error).message.replace(/^\w+: /, ''));
  }
}

/**
 * An empty set, with the file's metric, storage and width.
 * @param {Call} call
 * @param {SavedFile} file
 * @returns {Steps<PointStore>}
 */
function* readSettings(call, file) {
  /** @type {Record<string, any>} */
  const metadata = file.metadata;
  const options = { ...metadata.options };
  if (options.p === 'Infinity') options.p = Infinity;
  for (const [i, name] of ARRAY_OPTIONS.entries()) {
    const axes = Array(i + 1).fill(-1);
    options[name] = file.has(name)
      ? { shape: file.shape(name, float64, axes), data: yield* file.array(name, float64, axes) }
      : undefined;
  }
  const metric = checked(file, () => readMetric(call, metadata.metric ?? null, options));
  const set = new PointStore(
    call,
    metric,
    checked(file, () => readStorage(call, metric, metadata.storage)),
  );
  const dtype = metric.packedBits ? uint8 : (set.storage ?? float32);
  const [count, width] = file.shape('rows', dtype, [-1, -1]);
  if (count === 0 && width === 0) return set;
  checked(file, () => checkRows(call, metric, new Operand('rows', undefined, [count, width], dtype), false));
  beginRows(set, width, float32);
  set.exact = metadata.exact === true && set.storage === float32;
  return set;
}

/**
 * Fills the directory, but for the slots and the ids.
 * @param {SavedFile} file
 * @param {PointStore} set
 * @returns {Steps<Id[] | undefined>} the ids
 */
function* readDirectory(file, { directory, space, storage = float32, metric }) {
  const [count] = file.shape('rows', metric.packedBits ? uint8 : storage, [-1, -1]);
  const indices = /** @type {Int32Array} */ (yield* file.array('indices', int32, [count]));
  const ids = file.has('ids') ? yield* file.list('ids') : undefined;
  if (ids && (ids.length !== count || count > MAX_IDS || !ids.every(isId))) {
    throw file.damaged('it does not have one id for each row');
  }
  directory.open(count);
  for (let i = 0; i < count; i++) {
    if (indices[i] < directory.nextIndex) throw file.damaged('its indices do not ascend');
    directory.add(indices[i], 0);
  }
  const next = /** @type {number} */ (file.metadata.next_index);
  if (!Number.isInteger(next) || next < directory.nextIndex || next > (space ? SD_MAX_INDEX : 0)) {
    throw file.damaged('its next_index is out of range');
  }
  directory.nextIndex = next;
  return /** @type {Id[] | undefined} */ (ids);
}

/**
 * The list of each row, if the set has partitions.
 * @param {Call} call
 * @param {SavedFile} file
 * @param {PointStore} set
 * @returns {Steps<Int32Array | undefined>}
 */
function* readLists(call, file, set) {
  if (!set.index) return undefined;
  const lists = /** @type {Int32Array} */ (yield* file.array('lists', int32, [set.size]));
  const sizes = new Int32Array(set.blocks.lists.length);
  for (const list of lists) {
    if (!(list >= 0 && list < sizes.length)) throw file.damaged('a row is in a list that does not exist');
    sizes[list]++;
  }
  set.reserve(sizes);
  set.blocks.inOrder = false;
  return lists;
}

/**
 * @param {Call} call
 * @param {SavedFile} file
 * @param {PointStore} set
 * @param {Int32Array | undefined} lists
 * @returns {Steps<void>}
 */
function* readRows(call, file, set, lists) {
  const { blocks, size } = set;
  const { indices, slots } = set.directory.entries;
  const rowBytes = set.width * /** @type {Dtype} */ (set.storage).bytes;
  const most = lists ? 1 : Math.min(blocks.blockRows, Math.ceil(READ_BYTES / rowBytes));
  for (let row = 0; row < size;) {
    for (const { block, first } of blocks.append(call, lists?.[row] ?? 0, Math.min(most, size - row))) {
      const words = viewOf(int32);
      for (let position = first; position < block.count; position++, row++) {
        words[block.at / 4 + position] = indices[row];
        slots[row] = block.slot(position);
      }
      yield* file.read('rows', {
        at: block.rowsAt + first * rowBytes,
        bytes: (block.count - first) * rowBytes,
      });
    }
  }
}

/**
 * @param {SavedFile} file
 * @param {PointStore} set
 * @returns {Steps<void>}
 */
function* readScales(file, { blocks, directory, size }) {
  const scales = /** @type {Float32Array} */ (yield* file.array('scales', float32, [size]));
  const floats = viewOf(float32);
  scales.forEach((scale, row) => {
    if (!(scale > 0 && scale < Infinity)) throw file.damaged('a scale is not a positive number');
    const slot = directory.entries.slots[row];
    floats[blocks.blockOf(slot).scaleAt(positionOf(slot)) / 4] = scale;
  });
}

/**
 * Reads all of the file before it first yields to the event loop, unless the source makes it wait.
 * @param {Call} call
 * @param {SavedFile} file
 */
function* readSet(call, file) {
  const set = yield* readSettings(call, file);
  const ids = yield* readDirectory(file, set);
  /** @type {Partitions | undefined} */
  let partitions;
  if (set.space) {
    if (file.has('centroids')) partitions = yield* readPartitions(call, set, file);
    yield* readRows(call, file, set, yield* readLists(call, file, set));
    if (set.storage === int8) yield* readScales(file, set);
  }
  return { set, ids, partitions, file };
}

/**
 * @param {Call} call
 * @param {unknown} source
 * @param {unknown} given
 * @returns {Steps<PointSet>}
 */
export function* loadPointSet(call, source, given) {
  readOptions(call, given, OPTIONS);
  call.progress.share = 0.5;
  const { set, ids, partitions, file } = yield* readFile(call, 'source', source, FORMAT, (opened) =>
    readSet(call, opened),
  );
  call.progress.countJob();
  const { directory, blocks } = set;
  const repeated = () => file.damaged('an id is repeated');
  if (ids) directory.useIds(ids, yield* mapIds(ids, repeated, directory.entries.indices));
  if (set.space) {
    yield* prepareSpace(call, set);
    yield* prepareRuns(call, set, blocks.allRuns());
    if (partitions) yield* partitions.encode(call);
    set.beginChange();
  }
  return call.give(new PointSet(set));
}
