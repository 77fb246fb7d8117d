// The dtypes in which a set can keep its rows, and writing rows in them.
import { named } from '../checks/arguments.js';
import { measuredAs, widthOf } from '../distance/rows.js';
import { MetricSpace } from '../distance/space.js';
import { runHere } from '../runtime/job.js';
import { viewOf } from '../runtime/transfer.js';
import { float16, float32, float64, int8, int32 } from '../tensor/dtypes.js';
import { operandAt } from '../tensor/operand.js';
import { SD_PREPARED_CODES, SD_PREPARED_NOTHING } from '../wasm/search.js';
import { SD_FAULT_ROUNDED, sd_choose_prepared_form, sd_plan_fill, sd_plan_prepare } from '../wasm/store.js';

/**
 * @import { Metric } from '../distance/metrics.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Dtype } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Layout, Run } from './blocks.js'
 * @import { PointStore } from './state.js'
 */

const STORAGES = new Map([float64, float32, float16, int8].map((dtype) => [dtype.name, dtype]));

/** A set makes its codes once it has this many rows to take their centre from. Fewer need no prefilter. */
const CENTRE_ROWS = 128;
/** An sd_block_run is five words: an sd_block, its first new row, and that row's number in the source. */
const RUN_WORDS = 5;

/**
 * @param {Call} call
 * @param {Metric} metric
 * @param {unknown} name
 */
export function readStorage(call, metric, name) {
  if (name === undefined) return undefined;
  if (metric.packedBits) throw call.typeError(`storage is not an option of ${metric.name}, which keeps bits`);
  if (name === int8.name && metric.takesPlaces) {
    throw call.typeError(`storage 'int8' would move places by up to 80 km; ${metric.name} needs floats`);
  }
  return named(call, 'storage', STORAGES, name);
}

/**
 * Fixes a set's width and dtypes.
 * @param {PointStore} set
 * @param {number} width
 * @param {Dtype} dtype in which it is measured, unless its storage says otherwise
 */
export function beginRows(set, width, dtype) {
  const measured = set.storage ? (set.storage === float64 ? float64 : float32) : dtype;
  const space = (set.space = new MetricSpace(set.metric, measured, width));
  const storage = (set.storage ??= space.stored).code;
  const prepared = sd_choose_prepared_form({ space: space.request, format: { storage } });
  set.blocks.begin({ space: space.request, format: { storage, prepared, centre: 0 } });
}

/**
 * The same, from its first rows.
 * @param {PointStore} set
 * @param {Operand} rows
 */
export function beginWith(set, rows) {
  const chosen = !set.storage;
  beginRows(set, widthOf(rows), measuredAs(rows, rows));
  set.exact = chosen && set.storage === float32 && rows.dtype.range !== undefined;
}

/**
 * An sd_new_rows.
 * @param {Call} call
 * @param {Layout} layout
 * @param {Run[]} runs
 */
function describeRuns(call, layout, runs) {
  const at = call.memory.descriptor(4 * RUN_WORDS * runs.length);
  let rows = 0;
  runs.forEach(({ block, first }, i) => {
    viewOf(int32).set([block.at, block.capacity, block.count, first, rows], at / 4 + RUN_WORDS * i);
    rows += block.count - first;
  });
  return { layout, runs: at, run_count: runs.length, rows };
}

/**
 * Copies rows into the runs that were made for them.
 * @param {Call} call
 * @param {PointStore} set
 * @param {Run[]} runs
 * @param {number} source
 */
export function fillRuns(call, set, runs, source) {
  const storage = /** @type {Dtype} */ (set.storage).name;
  call.explainFault = ({ kind, is }) =>
    call.rangeError(
      kind === SD_FAULT_ROUNDED
        ? `${is()}, which would be rounded: this PointSet began with integers, and so holds float32; ` +
            `give pointSet the storage 'float64', or 'float32' to allow rounding`
        : `${is()}, which storage ${storage} cannot hold`,
    );
  const job = call.memory.job();
  sd_plan_fill(job, describeRuns(call, set.blocks.layout, runs), source, set.exact);
  runHere(call, job);
}

/**
 * Makes the tables of a new set's metric, from its first rows.
 * @param {Call} call
 * @param {PointStore} set
 * @returns {Steps<void>}
 */
export function* prepareSpace(call, set) {
  const { blocks } = set;
  const space = /** @type {MetricSpace} */ (set.space);
  const [block] = blocks.all();
  let sample;
  if (block && set.storage === space.stored) {
    const placed = { at: block.rowsAt, shape: [block.count, space.width], dtype: space.stored, store: block };
    sample = { source: call.inputs.resident(operandAt('', placed)), count: block.count };
  }
  const store = call.memory.child();
  yield* space.prepare(call, { store, sample });
  blocks.layout = { ...blocks.layout, space: space.request };
  set.store.hold(store);
}

/**
 * Makes the codes or panels of new rows.
 * @param {Call} call
 * @param {PointStore} set
 * @param {Run[]} runs
 * @returns {Steps<void>}
 */
export function* prepareRuns(call, set, runs) {
  const { blocks } = set;
  const { space, format } = blocks.layout;
  if (format.prepared === SD_PREPARED_NOTHING || runs.length === 0) return;
  const job = call.memory.job();
  if (format.prepared !== SD_PREPARED_CODES || format.centre) {
    sd_plan_prepare(job, describeRuns(call, blocks.layout, runs), false);
    yield job;
  } else if (blocks.lists.reduce((rows, { size }) => rows + size, 0) >= CENTRE_ROWS) {
    const store = call.memory.child();
    const centre = store.allocate(/** @type {MetricSpace} */ (set.space).rowBytes);
    const layout = { space, format: { ...format, centre } };
    sd_plan_prepare(job, describeRuns(call, layout, blocks.allRuns()), true);
    yield job;
    set.store.hold(store);
    blocks.layout = layout;
  }
}
