// One rising fraction for a call, from those of its jobs.

const USUAL_SHARE = 0.95;

export class Progress {
  /** @type {((fraction: number) => void) | undefined} */
  listener;
  /** How much of what remains the next job stands for. A verb with several jobs sets it before each. */
  share = USUAL_SHARE;
  #done = 0;
  #reported = 0;
  /** The stretch of the whole that the present stage covers. `#done` is a fraction of that. */
  #start = 0;
  #length = 1;

  /** @param {number} fraction of the present job */
  report(fraction) {
    const overall = this.#start + this.#length * (this.#done + (1 - this.#done) * this.share * fraction);
    if (overall <= this.#reported) return;
    this.#reported = overall;
    this.listener?.(overall);
  }

  countJob() {
    this.#done += (1 - this.#done) * this.share;
    this.share = USUAL_SHARE;
  }

  /**
   * Runs a stage of a verb, whose jobs together stand for a share of what remains.
   * @template T
   * @param {number} share
   * @param {import('./call.js').Steps<T>} steps
   * @returns {import('./call.js').Steps<T>}
   */
  *stage(share, steps) {
    const [start, length, done] = [this.#start, this.#length, this.#done];
    [this.#start, this.#length, this.#done] = [start + length * done, length * (1 - done) * share, 0];
    const result = yield* steps;
    [this.#start, this.#length, this.#done] = [start, length, done + (1 - done) * share];
    return result;
  }
}
