// A metric for rows of one width and dtype, and the jobs that come before any measuring.
import { elementName } from '../checks/errors.js';
import { float64 } from '../tensor/dtypes.js';
import { Operand } from '../tensor/operand.js';
import {
  SD_FAULT_LATITUDE,
  SD_FAULT_LONGITUDE,
  SD_FAULT_NEGATIVE,
  SD_FAULT_ZERO_ROW,
  SD_METRIC_HAS_DOMAIN,
  SD_RADIANS_LAT_LNG,
  sd_can_stream,
  sd_metric_tables_bytes,
  sd_plan_metric_tables,
  sd_plan_row_check,
} from '../wasm/distance.js';
import { ANGLES, EARTH_RADII } from './metrics.js';
import { storedAs } from './rows.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Fault } from '../runtime/faults.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Metric } from './metrics.js'
 */

/** The share of a call's progress that each of these jobs stands for. */
const PROGRESS_SHARE = 0.02;

/**
 * Says why a row lies outside the metric's domain.
 * @param {Metric} metric
 * @param {Fault} fault
 */
function describeFault(metric, { kind, operand: { name, shape }, position, is }) {
  const inDegrees = "if the rows are in degrees, set degrees to 'lat,lng' or 'lng,lat'";
  switch (kind) {
    case SD_FAULT_NEGATIVE:
      return `${is()}, but this metric takes no negative entries`;
    case SD_FAULT_ZERO_ROW: {
      const row = elementName(name, shape.slice(0, -1), position / shape[shape.length - 1]);
      return `${row} is all zeros, but this metric needs a positive entry in each row`;
    }
    case SD_FAULT_LATITUDE:
      return `${is()}, but a latitude lies within ±π/2 radians; ${inDegrees}`;
    case SD_FAULT_LONGITUDE:
      return `${is()}, but a longitude lies within ±2π radians; ${inDegrees}`;
    default: {
      const other = [...ANGLES.keys()].find((order) => order !== metric.options.degrees);
      return `${is()}, but a latitude lies within ±90 degrees; if that is a longitude, set degrees to '${other}'`;
    }
  }
}

export class MetricSpace {
  /**
   * @param {Metric} metric
   * @param {Dtype} dtype of the distances
   * @param {number} width
   */
  constructor(metric, dtype, width) {
    const { p = 0, V, VI, degrees, unit } = metric.options;
    this.metric = metric;
    this.dtype = dtype;
    this.width = width;
    /** The dtype of the rows. */
    this.stored = storedAs(metric, dtype);
    this.rowBytes = width * this.stored.bytes;
    /** Whether `check` has anything to do. */
    this.hasDomain = Boolean(metric.flags & SD_METRIC_HAS_DOMAIN);
    /** Whether `prepare` has nothing to do. */
    this.prepared = !V && !VI;
    /** Its sd_metric_space, which is whole after `prepare`. */
    this.request = {
      kind: metric.code,
      dtype: dtype.code,
      width,
      p,
      parameter: 0,
      tables: 0,
      angles: (degrees && ANGLES.get(degrees)) || SD_RADIANS_LAT_LNG,
      sphere_radius: (unit && EARTH_RADII.get(unit)) || 0,
    };
  }

  /**
   * Whether so many queries take only about one pass over the rows that they are measured against.
   * @param {number} queries
   */
  canStream(queries) {
    return sd_can_stream(this.metric.code, queries);
  }

  /**
   * Derives the tables for V or VI, unless there is neither or that has been done.
   * @param {Call} call
   * @param {object} [options]
   * @param {Store} [options.store] their owner, if they are to outlast the call
   * @param {{ source: number, count: number }} [options.sample] rows like those to be measured
   * @param {number} [options.pairs] about how many will be
   * @returns {Steps<void>}
   */
  *prepare(call, { store, sample, pairs = Infinity } = {}) {
    const parameter = this.metric.options.V ?? this.metric.options.VI;
    if (!parameter || this.prepared) return;
    const bytes = sd_metric_tables_bytes(this.request);
    const space = {
      ...this.request,
      parameter: call.inputs.stage(new Operand('', parameter.data, parameter.shape, float64), float64, store),
      tables: store ? store.allocate(bytes) : call.memory.temporary(bytes),
    };
    const job = call.memory.job();
    sd_plan_metric_tables(job, {
      space,
      sample: sample?.source ?? 0,
      sample_rows: sample?.count ?? 0,
      pairs,
    });
    call.progress.share = PROGRESS_SHARE;
    yield job;
    this.request = space;
    this.prepared = true;
  }

  /**
   * Refuses rows that the metric cannot measure.
   * @param {Call} call
   * @param {number} source of rows that are in wasm memory as `stored`
   * @param {number} count
   * @returns {Steps<void>}
   */
  *check(call, source, count) {
    if (!this.hasDomain || count === 0) return;
    const { explainFault } = call;
    const job = call.memory.job();
    sd_plan_row_check(job, this.request, source, count);
    call.explainFault = (fault) => call.rangeError(describeFault(this.metric, fault));
    call.progress.share = PROGRESS_SHARE;
    yield job;
    call.explainFault = explainFault;
  }
}
