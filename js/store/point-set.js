// PointSet: points that are prepared once for a metric, and can be changed, read back and saved.
import { Errors, shown } from '../checks/errors.js';
import { METRIC_OPTIONS, readMetric } from '../distance/metrics.js';
import { RowSet } from '../distance/row-set.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { blocking } from '../runtime/run.js';
import { stateOf } from '../runtime/store.js';
import { readId, readIds } from '../search/ids.js';
import { float64 } from '../tensor/dtypes.js';
import { deliver } from '../tensor/results.js';
import { Tensor } from '../tensor/tensor.js';
import { SavedSet } from './save.js';
import { PointStore } from './state.js';
import { readStorage } from './storage.js';
import { applyChange, readChange } from './write.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 */

const OPTIONS = handleOptions('metric', 'ids', 'storage', ...METRIC_OPTIONS);

/**
 * A method that has a call of its own, and is always synchronous.
 * @template T
 * @param {string} name
 * @param {(call: Call, set: PointStore, a: unknown, b: unknown) => Steps<T>} body
 */
function method(name, body) {
  return blocking(`PointSet.${name}`, (call, handle, a, b) =>
    body(call, /** @type {PointStore} */ (call.use(handle, 'the PointSet')), a, b),
  );
}

const add = method('add', function* (call, set, rows, ids) {
  const change = readChange(call, set.metric, ['rows', rows, true], ids);
  const first = set.nextIndex;
  yield* applyChange(call, set, change);
  return first;
});

const upsert = method('upsert', function* (call, set, rows, ids) {
  if (ids === undefined) throw call.typeError('ids is missing; give an id for each row');
  yield* applyChange(call, set, {
    ...readChange(call, set.metric, ['rows', rows, true], ids),
    replaces: true,
  });
});

// eslint-disable-next-line require-yield
const remove = method('remove', function* (call, set, ids) {
  return set.remove(call, readIds(call, 'ids', ids));
});

const get = method('get', function* (call, set, given) {
  const ids = readIds(call, 'ids', given);
  const positions = ids.map((id) => set.directory.findId(id));
  const unknown = positions.indexOf(-1);
  if (unknown >= 0) throw call.rangeError(`ids[${unknown}] is ${shown(ids[unknown])}, which is not present`);
  if (!set.space) return new Tensor(new Float64Array(0), [0, 0], float64.name);
  const snapshot = set.snapshot(call);
  const { at, shape, dtype } = yield* snapshot.gather(
    call,
    snapshot.selectEntries(call, positions).slots,
    ids.length,
  );
  return yield* deliver(call, { at, shape, dtype, store: call.memory });
});

const HAS = new Errors('PointSet.has');

export class PointSet extends RowSet {
  /** @param {PointStore} set */
  constructor(set) {
    super('PointSet', set);
  }

  get #set() {
    return /** @type {PointStore} */ (stateOf(this, 'the PointSet'));
  }

  get size() {
    return this.#set.size;
  }

  get nextIndex() {
    return this.#set.nextIndex;
  }

  get dim() {
    return this.#set.width;
  }

  get metric() {
    return this.#set.metric.name;
  }

  get storage() {
    return this.#set.storage?.name;
  }

  get stats() {
    return { ...this.#set.stats };
  }

  /**
   * @param {unknown} rows
   * @param {unknown} [ids]
   */
  add(rows, ids) {
    return add(this, rows, ids);
  }

  /**
   * @param {unknown} rows
   * @param {unknown} ids
   */
  upsert(rows, ids) {
    upsert(this, rows, ids);
  }

  /** @param {unknown} ids */
  remove(ids) {
    return remove(this, ids);
  }

  /** @param {unknown} ids */
  get(ids) {
    return get(this, ids);
  }

  /** @param {unknown} id */
  has(id) {
    return this.#set.directory.findId(readId(HAS, 'id', id)) >= 0;
  }

  ids() {
    return this.#set.directory.ids();
  }

  save() {
    return new SavedSet(this.#set);
  }
}

/**
 * @param {Call} call
 * @param {unknown} input
 * @param {unknown} given
 * @returns {Steps<PointSet>}
 */
export function* pointSet(call, input, given) {
  const options = readOptions(call, given, OPTIONS);
  const metric = readMetric(call, options.metric, options);
  const set = new PointStore(call, metric, readStorage(call, metric, options.storage));
  yield* applyChange(call, set, readChange(call, metric, ['points', input, false], options.ids));
  return call.give(new PointSet(set));
}
