// One rising fraction for a call, from those of its jobs.

const USUAL_SHARE = 0.95;

export class Progress {
  /** @type {((fraction: number) => void) | undefined} */
  listener;
  /** How much of what remains the next job stands for. A verb with several jobs sets it before each. */
  share = USUAL_SHARE;
  #done = 0;
  #reported = 0;

  /** @param {number} fraction of the present job */
  report(fraction) {
    const overall = this.#done + (1 - this.#done) * this.share * fraction;
    if (overall <= this.#reported) return;
    this.#reported = overall;
    this.listener?.(overall);
  }

  countJob() {
    this.#done += (1 - this.#done) * this.share;
    this.share = USUAL_SHARE;
  }
}
