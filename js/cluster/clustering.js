// One run of Lloyd's algorithm on rows in wasm memory. `kmeans` and `partition` both use it.
import { now } from '#host';
import { SLICE_MS } from '../runtime/scheduler.js';
import {
  SD_KMEANS_BAD_CENTROID,
  SD_KMEANS_BAD_POINT,
  SD_KMEANS_BYTES,
  SD_KMEANS_EMPTY,
  SD_KMEANS_INERTIA,
  SD_KMEANS_SETTLED,
  sd_kmeans_get,
  sd_kmeans_init,
  sd_kmeans_start,
  sd_plan_kmeans_assign,
  sd_plan_kmeans_finish,
  sd_plan_kmeans_prepare,
  sd_plan_kmeans_refill,
  sd_plan_kmeans_sample,
  sd_plan_kmeans_seed,
  sd_plan_kmeans_update,
} from '../wasm/cluster.js';

/**
 * @import { Call, Steps } from '../runtime/call.js'
 * @import { Store } from '../runtime/store.js'
 */

/** `seed` and `iterate` each take up all the progress that remains, so run them as stages. */
export class Clustering {
  #call;
  #state;
  #k;
  #lastTurn = now();

  /**
   * @param {Call} call
   * @param {Store} store the owner of its memory
   * @param {Parameters<typeof sd_kmeans_init>[1] & { k: number }} request
   */
  constructor(call, store, request) {
    this.#call = call;
    this.#k = request.k;
    this.#state = store.allocate(SD_KMEANS_BYTES);
    call.inputs.commit();
    const workspace = store.allocate(sd_kmeans_init(this.#state, request));
    call.inputs.commit();
    sd_kmeans_start(this.#state, workspace);
  }

  /**
   * @param {(job: number, state: number) => void} plan
   * @param {number} share
   */
  *#run(plan, share) {
    const call = this.#call;
    const job = call.memory.job();
    plan(job, this.#state);
    call.progress.share = share;
    yield job;
    // The runtime runs a short job in one go, and a run may have thousands of them.
    call.progress.report(0);
    call.checkAbort();
    if (now() - this.#lastTurn < SLICE_MS) return;
    yield;
    this.#lastTurn = now();
  }

  /**
   * @returns {Steps<{ badPoint: number, badCentroid: number }>} the first rows of no use, or -1
   */
  *prepare() {
    yield* this.#run(sd_plan_kmeans_prepare, 0);
    return {
      badPoint: sd_kmeans_get(this.#state, SD_KMEANS_BAD_POINT),
      badCentroid: sd_kmeans_get(this.#state, SD_KMEANS_BAD_CENTROID),
    };
  }

  /** Chooses the first centroids by greedy k-means++. */
  *seed() {
    for (let j = 0; j < this.#k; j++) yield* this.#run(sd_plan_kmeans_seed, 1 / (this.#k - j));
  }

  /** Takes evenly spaced points as the first centroids. */
  *sample() {
    yield* this.#run(sd_plan_kmeans_sample, 0);
  }

  /**
   * Labels the points with their nearest centroids.
   * @param {number} share of the progress that remains
   */
  *assign(share) {
    yield* this.#run(sd_plan_kmeans_assign, share);
  }

  /**
   * Runs rounds until the centroids settle. The labels are then one round behind.
   * @param {number} most
   * @returns {Steps<number>} how many it ran
   */
  *iterate(most) {
    for (let round = 0; round < most; round++) {
      // Most runs settle long before a high limit, so a round counts as one of at most 20 to come.
      yield* this.assign(1 / Math.min(most - round, 20));
      if (sd_kmeans_get(this.#state, SD_KMEANS_EMPTY)) yield* this.#run(sd_plan_kmeans_refill, 0);
      yield* this.#run(sd_plan_kmeans_update, 0);
      if (sd_kmeans_get(this.#state, SD_KMEANS_SETTLED)) return round + 1;
    }
    return most;
  }

  /** @returns {Steps<number>} the inertia */
  *finish() {
    yield* this.#run(sd_plan_kmeans_finish, 0.5);
    return sd_kmeans_get(this.#state, SD_KMEANS_INERTIA);
  }
}
