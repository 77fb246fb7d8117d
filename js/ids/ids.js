// Indices: reading ids, checking them, and sorting rows by them.
import { wholeNumber } from '../checks/arguments.js';
import { shown } from '../checks/errors.js';
import { runHere } from '../runtime/job.js';
import { Handle } from '../runtime/store.js';
import { viewOf } from '../runtime/transfer.js';
import { int32 } from '../tensor/dtypes.js';
import { checkVector, operandAt, readReal } from '../tensor/operand.js';
import { SD_MAX_INDEX, SD_OUTCOME, sd_job_get } from '../wasm/core.js';
import { sd_group, sd_index } from '../wasm/index.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Options } from '../checks/arguments.js'
 */

/**
 * @param {Call} call
 * @param {string} name
 * @param {unknown} input
 */
export function readIndex(call, name, input) {
  if (Array.isArray(input) && typeof input[0] === 'string') {
    throw call.typeError(
      `${name}[0] is ${shown(input[0])}, but must be a whole number; factorize(keys).index numbers keys`,
    );
  }
  const index = readReal(call, name, input);
  if (index.booleans) throw call.typeError(`${name} holds booleans, but must hold whole numbers`);
  return index;
}

/**
 * The ignored id, or NaN for none.
 * @param {Call} call
 * @param {Options} options
 */
export function ignoredId(call, { ignoreIndex }) {
  return ignoreIndex === undefined ? NaN : wholeNumber(call, 'ignoreIndex', ignoreIndex, -Infinity, Infinity);
}

/**
 * Checks ids, and unless `out` is 0 writes them there as int32, with -1 for the ignored one.
 * @param {Call} call
 * @param {Operand} index whose `limit` explains `limit`
 * @param {number} limit
 * @param {number} out
 * @param {{ ignored?: number, ascending?: boolean, shift?: number }} [how]
 * @returns {number} the largest id + 1
 */
export function checkIds(call, index, limit, out, { ignored = NaN, ascending = false, shift = 0 } = {}) {
  const job = call.memory.job();
  sd_index(job, {
    ids: call.inputs.streamed(index),
    count: index.length,
    limit,
    ignored,
    ascending,
    shift,
    out,
  });
  runHere(call, job);
  return sd_job_get(job, SD_OUTCOME);
}

/**
 * The number of segments: the `size` option, or else what the ids need.
 * @param {Call} call
 * @param {Operand} index
 * @param {unknown} [option]
 * @param {number} [ignored] left out by verbs that take no `ignoreIndex`
 */
export function segmentCount(call, index, option, ignored) {
  if (option === undefined) {
    index.limit = `an id must lie in 0…${SD_MAX_INDEX - 1}${ignored === undefined ? '' : ', or equal ignoreIndex'}`;
    return checkIds(call, index, SD_MAX_INDEX, 0, { ignored });
  }
  const size = wholeNumber(call, 'size', option, 0, SD_MAX_INDEX);
  index.limit = `size is ${size}`;
  return size;
}

/**
 * Element `i` of the int32 array at `at`.
 * @param {number} at
 * @param {number} i
 */
export function intAt(at, i) {
  return viewOf(int32)[at / 4 + i];
}

/**
 * Rows in CSR order. Entry j is row `order[j]`, whose values are row `through[j]` if that is not 0.
 * Where no row's own number is needed, the two may be one array.
 * @typedef {{ offsets: number, order: number, through: number, store: Store }} Csr
 */

/** Which segment each row belongs to. The CSR order is built when it is first needed. */
export class Grouping {
  /** The id that became -1. */
  ignored = NaN;
  /** @type {Csr | undefined} */
  #csr;
  /** Settles when the async call that is building the order is done with it. @type {Promise<void> | undefined} */
  #building;

  /**
   * @param {Store} store which holds the ids, and will hold the order
   * @param {number} ids checked, as int32
   * @param {number} count
   * @param {number} size
   * @param {number} [payload] an int32 a row, to be sorted along as `through`
   */
  constructor(store, ids, count, size, payload = 0) {
    this.store = store;
    this.ids = operandAt('index', { at: ids, shape: [count], dtype: int32, store });
    this.size = size;
    this.payload = payload;
  }

  /**
   * Checks ids into a new grouping.
   * @param {Call} call
   * @param {Operand} index
   * @param {number} size
   * @param {number} ignored
   */
  static of(call, index, size, ignored) {
    const store = call.memory.child();
    const ids = store.allocate(4 * index.length);
    checkIds(call, index, size, ids, { ignored });
    return Object.assign(new Grouping(store, ids, index.length, size), { ignored });
  }

  /**
   * @param {Call} call
   * @param {boolean} [numbered] whether `order` is wanted beside a payload; sorting takes half the time without
   * @returns {Steps<Csr>}
   */
  *sorted(call, numbered = true) {
    const built = () => (numbered && this.#csr?.order === this.#csr?.through ? undefined : this.#csr);
    while (this.#building && call.async) yield this.#building;
    const cached = built();
    if (cached) {
      call.memory.hold(cached.store);
      return cached;
    }
    const count = this.ids.length;
    const store = call.memory.child();
    const through = this.payload && store.allocate(4 * count);
    const csr = {
      offsets: store.allocate(4 * (this.size + 1)),
      order: through && !numbered ? through : store.allocate(4 * count),
      through,
      store,
    };
    const job = call.memory.job();
    sd_group(job, {
      ids: this.ids.at,
      count,
      size: this.size,
      offsets: csr.offsets,
      order: csr.order,
      payload: this.payload,
      sorted_payload: csr.through,
    });
    let done = () => {};
    if (call.async) this.#building = new Promise((resolve) => (done = resolve));
    try {
      call.progress.share = 0.3;
      yield job;
      // A sync call, which cannot wait, may have built it meanwhile.
      if (!built()) {
        if (this.#csr) this.store.drop(this.#csr.store);
        this.store.hold(store);
        this.#csr = csr;
      }
      return csr;
    } finally {
      if (call.async) this.#building = undefined;
      done();
    }
  }
}

/** Ids that have been checked and sorted once. */
export class Groups extends Handle {
  /** @param {Grouping} grouping */
  constructor(grouping) {
    super('Groups', grouping);
    this.size = grouping.size;
    this.length = grouping.ids.length;
  }
}

/**
 * The grouping behind an index that is a Groups.
 * @param {Call} call
 * @param {Groups} handle
 * @param {Options} options
 */
export function useGroups(call, handle, options) {
  const grouping = /** @type {Grouping} */ (call.use(handle, 'index'));
  if (options.ignoreIndex !== undefined && ignoredId(call, options) !== grouping.ignored) {
    throw call.typeError(`ignoreIndex is ${options.ignoreIndex}, but index is a Groups made without it`);
  }
  return grouping;
}

/**
 * The segments that some rows go to: by the unchecked ids of an `index`, or by the `grouping` of a Groups.
 * @param {Call} call
 * @param {unknown} input
 * @param {number} rows
 * @param {Options} options
 * @returns {{ segments: number, index?: Operand, ignored?: number, grouping?: Grouping }}
 */
export function readGroups(call, input, rows, options) {
  if (!(input instanceof Groups)) {
    const index = checkVector(call, readIndex(call, 'index', input), rows, 'slices of x');
    const ignored = ignoredId(call, options);
    return { index, ignored, segments: segmentCount(call, index, options.size, ignored) };
  }
  const grouping = useGroups(call, input, options);
  const { ids, size } = grouping;
  checkVector(call, ids, rows, 'slices of x');
  if (options.size !== undefined && wholeNumber(call, 'size', options.size, 0, SD_MAX_INDEX) !== size) {
    throw call.typeError(`size is ${options.size}, but index is a Groups of size ${size}`);
  }
  return { grouping, segments: size };
}
