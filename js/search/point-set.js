// Points that are prepared once for a metric, and can grow.
import { checkRows, countOf, measuredAs, Measurement, storedAs, widthOf } from '../distance/measure.js';
import { METRIC_OPTIONS, readMetric } from '../distance/metrics.js';
import { available } from '../runtime/heap.js';
import { handleOptions, readOptions } from '../runtime/options.js';
import { blocking } from '../runtime/run.js';
import { Handle, stateOf } from '../runtime/store.js';
import { float64 } from '../tensor/dtypes.js';
import { operandAt, readReal } from '../tensor/operand.js';
import { SD_MAX_INDEX } from '../wasm/core.js';
import { sd_prepare, sd_prepared_bytes } from '../wasm/distance.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Metric } from '../distance/metrics.js'
 */

const OPTIONS = handleOptions('metric', ...METRIC_OPTIONS);

/** The rows only grow, so a call that holds `store` and knows `size` is undisturbed by `append`. */
export class Points {
  size = 0;
  capacity = 0;
  /** 0 and undefined until there have been rows. */
  width = 0;
  /** @type {Dtype | undefined} */
  dtype;
  /** The addresses of the rows, and of what sd_prepare made of them. */
  at = 0;
  prepared = 0;
  /** Over all calls of knn: the pairs of query and point, and those that were scored in full. */
  stats = { pairs: 0, scored: 0 };

  /**
   * @param {Metric} metric
   * @param {Store} store
   */
  constructor(metric, store) {
    this.metric = metric;
    this.store = store;
  }

  /**
   * @param {string} name
   * @param {number} width if the set has none yet
   */
  rows(name, width) {
    const { at, store } = this;
    const rows = operandAt(name, {
      at,
      store,
      shape: [this.size, this.width || width],
      dtype: storedAs(this.metric, this.dtype ?? float64),
    });
    rows.plain = !this.dtype;
    return rows;
  }

  /**
   * Prepares more rows. Nothing changes unless all goes well.
   * @param {Call} call
   * @param {Operand} added
   * @returns {Steps<Store>} the store that now holds them all
   */
  *append(call, added) {
    const { metric } = this;
    const width = widthOf(added);
    if (this.width && width !== this.width) {
      throw call.rangeError(`${added.name} has width ${width}, but the PointSet has width ${this.width}`);
    }
    const size = this.size + countOf(added);
    if (size > SD_MAX_INDEX)
      throw call.rangeError(`a PointSet holds at most ${SD_MAX_INDEX} rows, but this would make ${size}`);
    const dtype = this.dtype ?? measuredAs(added, added);
    const stored = storedAs(metric, dtype);
    const rowBytes = width * stored.bytes;
    let { store, at, prepared, capacity } = this;
    const moves = size > capacity || !prepared;
    if (moves) {
      const preparedBytes = (/** @type {number} */ rows) =>
        sd_prepared_bytes(metric.code, dtype.code, width, rows);
      capacity = Math.max(size, Math.min(2 * capacity, SD_MAX_INDEX));
      if (capacity * rowBytes + preparedBytes(capacity) > available()) capacity = size;
      store = call.memory.child();
      at = store.allocate(capacity * rowBytes);
      prepared = store.allocate(preparedBytes(capacity));
      if (this.size) call.inputs.write(this.rows(added.name, width), stored, at);
    }
    call.inputs.write(added, stored, at + this.size * rowBytes);
    const all = operandAt(added.name, { at, store, shape: [size, width], dtype: stored });
    all.skipped = this.size * width;
    const none = operandAt('', { at: 0, store, shape: [0, width], dtype: stored });
    const measurement = new Measurement(call, metric, none, all, { dtype, prepared });
    measurement.read();
    const job = measurement.describe();
    sd_prepare(job, moves ? 0 : this.size);
    yield job;
    Object.assign(this, { size, capacity, width, dtype, at, prepared });
    return store;
  }
}

/**
 * Rows to add, or undefined for `[]`, which says nothing of their width.
 * @param {Call} call
 * @param {Metric} metric
 * @param {string} name
 * @param {unknown} input
 * @param {boolean} lone
 */
function readAdded(call, metric, name, input, lone) {
  const rows = readReal(call, name, input);
  return rows.plain && rows.shape.length === 1 && rows.length === 0
    ? undefined
    : checkRows(call, metric, rows, lone);
}

const addRows = /* @__PURE__ */ blocking(
  'PointSet.add',
  function* (call, /** @type {PointSet} */ set, /** @type {unknown} */ input) {
    const points = /** @type {Points} */ (call.use(set, 'the PointSet'));
    const first = points.size;
    const added = readAdded(call, points.metric, 'rows', input, true);
    if (added) {
      const store = yield* points.append(call, added);
      const outgrown = points.store;
      points.store = store.retain();
      outgrown.release();
    }
    return first;
  },
);

export class PointSet extends Handle {
  /** @param {Points} points */
  constructor(points) {
    super('PointSet', points);
  }

  get #points() {
    return /** @type {Points} */ (stateOf(this, 'the PointSet'));
  }

  get size() {
    return this.#points.size;
  }

  get dim() {
    return this.#points.width;
  }

  get metric() {
    return this.#points.metric.name;
  }

  get stats() {
    return { ...this.#points.stats };
  }

  /** @param {unknown} rows */
  add(rows) {
    return addRows(this, rows);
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
  const points = new Points(readMetric(call, options.metric, options), call.memory.child());
  const added = readAdded(call, points.metric, 'points', input, false);
  if (added) points.store = yield* points.append(call, added);
  return call.give(new PointSet(points));
}
