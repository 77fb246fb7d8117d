// What the distance verbs need of a PointSet, whose class is in a higher layer.
import { Handle } from '../runtime/store.js';

/**
 * @import { Call } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 * @import { Metric } from './metrics.js'
 * @import { MetricSpace } from './space.js'
 */

/**
 * @typedef {object} RowSetState
 * @property {Store} store
 * @property {Metric} metric
 * @property {MetricSpace | undefined} space prepared; undefined until the set has had rows
 * @property {number} size
 * @property {(call: Call) => number} reader gives an sd_row_reader of the rows that are there now, in
 *   order and checked, which lasts until the call ends
 */

/** A handle to rows that are kept for one metric. Its state is a RowSetState. */
export class RowSet extends Handle {}
