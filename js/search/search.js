// One search, once its inputs are in wasm memory: asking the planner, and running the job that it plans.
import { intAt } from '../ids/ids.js';
import { available } from '../runtime/heap.js';
import { threadCount } from '../runtime/pool.js';
import { viewOf } from '../runtime/transfer.js';
import { int32 } from '../tensor/dtypes.js';
import { makeResult } from '../tensor/results.js';
import { SD_JOB_BYTES, SD_OUTCOME, sd_job_get } from '../wasm/core.js';
import {
  SD_CHEAPEST,
  SD_RECORD_BYTES,
  SD_SELF_IS_ANY,
  sd_plan_collect,
  sd_plan_search,
  sd_search_records,
} from '../wasm/search.js';

/**
 * @import { MetricSpace } from '../distance/space.js'
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Placed } from '../tensor/resident.js'
 * @import { SetSnapshot, SetState } from './sets.js'
 */

/** For tests: the sd_search_method that the planner is to take if it can, and the one it last took. */
export const planner = { forced: SD_CHEAPEST, chosen: SD_CHEAPEST };

export class Search {
  /** The address of the queries, and their number. */
  queries = 0;
  m = 0;
  /** An sd_points, and an sd_search_filter. @type {object} */
  points = {};
  /** @type {object | undefined} */
  filter;
  /** The number of points, before any filter. */
  n = 0;
  /** @type {SetState | undefined} */
  set;
  /** @type {SetSnapshot | undefined} */
  snapshot;
  /** The rest are as in sd_search_request. */
  radii = 0;
  self = SD_SELF_IS_ANY;
  queryIndices = 0;
  recall = 0;

  /**
   * @param {Call} call
   * @param {MetricSpace} space
   * @param {number} k
   */
  constructor(call, space, k) {
    this.call = call;
    this.space = space;
    this.k = k;
    this.radius = space.metric.largerIsNearer ? -Infinity : Infinity;
  }

  /**
   * Makes a set the points.
   * @param {SetState} set
   * @param {SetSnapshot} snapshot that the call holds
   */
  among(set, snapshot) {
    this.set = set;
    this.snapshot = snapshot;
    this.points = snapshot.points;
    this.n = snapshot.size;
    return this;
  }

  /**
   * @param {number} indices
   * @param {number} distances
   * @param {number} offsets
   * @param {number} capacity
   */
  #plan(indices, distances, offsets, capacity) {
    const { call } = this;
    const index = this.snapshot?.index?.describe(call, this);
    const job = call.memory.job();
    planner.chosen = sd_plan_search(job, {
      space: this.space.request,
      queries: this.queries,
      query_count: this.m,
      points: this.points,
      filter: this.filter,
      index,
      k: this.k,
      radius: this.radius,
      radii: this.radii,
      self: this.self,
      query_indices: this.queryIndices,
      recall: this.recall,
      indices,
      distances,
      offsets,
      capacity,
      spare_bytes: available() - capacity * SD_RECORD_BYTES,
      threads: threadCount(),
      method: planner.forced,
    });
    return job;
  }

  /**
   * Finds k neighbours for each query.
   * @param {number} indices the address of int32 [m][k]
   * @param {number} distances
   * @returns {Steps<number>} how many pairs were scored in full
   */
  *nearest(indices, distances) {
    if (this.m === 0) return 0;
    const job = this.#plan(indices, distances, 0, 0);
    yield job;
    return sd_job_get(job, SD_OUTCOME);
  }

  /** How many records the neighbours are likely to need. */
  #likelyRecords() {
    const { m, n, k } = this;
    const splits = m < 32 * threadCount() ? threadCount() : 1;
    const atMost = m * (Math.min(k, n) + 2 + Math.ceil(n / 64)) * splits;
    const isBounded = Number.isFinite(this.radius) || this.radii;
    const likely = Math.max(2 ** 20, m * Math.min(k + 2, isBounded ? 64 : 1026));
    return Math.max(0, Math.floor(Math.min(atMost, likely, available() / (4 * SD_RECORD_BYTES))));
  }

  /**
   * Finds up to k neighbours within the radius of each query, in CSR form.
   * @param {number} offsets the address of int32 [m + 1]
   * @param {boolean} [withTargets] whether to give the index of each neighbour's query too
   * @returns {Steps<{ indices: Placed, distances: Placed, targets?: Placed }>}
   */
  *within(offsets, withTargets = false) {
    const { call, m } = this;
    let job = 0;
    // Their number is not known: guess, and if there are more, search again with room for them.
    for (let capacity = m && this.#likelyRecords(); m;) {
      yield (job = this.#plan(0, 0, offsets, capacity));
      const needed = sd_search_records(job);
      if (needed <= capacity) break;
      capacity = needed + Math.ceil(needed / 64);
    }
    if (m === 0) {
      call.inputs.commit();
      viewOf(int32)[offsets / 4] = 0;
    }
    const count = intAt(offsets, m);
    const indices = makeResult(call, [count], int32);
    const distances = makeResult(call, [count], this.space.dtype);
    const targets = withTargets ? makeResult(call, [count], int32) : undefined;
    if (job) {
      const collect = call.memory.descriptor(SD_JOB_BYTES);
      sd_plan_collect(collect, job, indices.at, distances.at, targets?.at ?? 0);
      yield collect;
    }
    return { indices, distances, targets };
  }
}
