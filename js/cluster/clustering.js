// One run of Lloyd's algorithm on rows in wasm memory. `kmeans` and `partition` both use it.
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

/** Each method's `share` is the part of the call's remaining progress that it stands for. */
export class Clustering {
  #call;
  #state;
  #k;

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
  #job(plan, share) {
    const job = this.#call.memory.job();
    plan(job, this.#state);
    this.#call.progress.share = share;
    return job;
  }

  /**
   * @returns {Steps<{ badPoint: number, badCentroid: number }>} the first rows of no use, or -1
   */
  *prepare() {
    yield this.#job(sd_plan_kmeans_prepare, 0);
    return {
      badPoint: sd_kmeans_get(this.#state, SD_KMEANS_BAD_POINT),
      badCentroid: sd_kmeans_get(this.#state, SD_KMEANS_BAD_CENTROID),
    };
  }

  /**
   * Chooses the first centroids by greedy k-means++.
   * @param {number} share
   */
  *seed(share) {
    for (let j = 0; j < this.#k; j++) yield this.#job(sd_plan_kmeans_seed, shareOfPiece(share, j, this.#k));
  }

  /** Takes evenly spaced points as the first centroids. */
  *sample() {
    yield this.#job(sd_plan_kmeans_sample, 0);
  }

  /**
   * Labels the points with their nearest centroids.
   * @param {number} share
   */
  *assign(share) {
    yield this.#job(sd_plan_kmeans_assign, share);
  }

  /**
   * Runs rounds until the centroids settle. The labels are then one round behind.
   * @param {number} most
   * @param {number} share
   * @returns {Steps<number>} how many it ran
   */
  *iterate(most, share) {
    for (let round = 0; round < most; round++) {
      // Most runs settle long before a high limit, so a round counts as one of at most 20 to come.
      yield* this.assign(shareOfPiece(share, most > 20 ? 0 : round, Math.min(most, 20)));
      if (sd_kmeans_get(this.#state, SD_KMEANS_EMPTY)) yield this.#job(sd_plan_kmeans_refill, 0);
      yield this.#job(sd_plan_kmeans_update, 0);
      if (sd_kmeans_get(this.#state, SD_KMEANS_SETTLED)) return round + 1;
    }
    return most;
  }

  /** @returns {Steps<number>} the inertia */
  *finish() {
    yield this.#job(sd_plan_kmeans_finish, 0.5);
    return sd_kmeans_get(this.#state, SD_KMEANS_INERTIA);
  }
}

/**
 * Where work with some share of the remaining progress is done in equal pieces, the share of one
 * piece in what remains after those before it.
 * @param {number} share
 * @param {number} piece
 * @param {number} pieces
 */
export function shareOfPiece(share, piece, pieces) {
  return share / (pieces - share * piece);
}
