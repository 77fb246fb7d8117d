// What a worker thread does: it steps the lanes that it is offered.
import { instantiate } from './instance.js';
import * as word from './protocol.js';

/** An idle worker ends after this long, and another starts when there is work again. */
const IDLE_MS = 30000;

/**
 * @param {word.WorkerSetup} setup
 * @param {() => void} tell
 */
export function work({ module, relaxed, memory, control }, tell) {
  const { kernels, stackPointer } = instantiate(module, relaxed, memory);
  stackPointer.value = control;
  const words = new Int32Array(memory.buffer, control, word.CONTROL_WORDS);
  /** @type {(from: number, to: number) => boolean} */
  const moves = (from, to) => Atomics.compareExchange(words, word.STATE, from, to) === from;
  moves(word.STARTING, word.IDLE);
  tell();
  for (let state; (state = Atomics.load(words, word.STATE)) !== word.GONE;) {
    if (state !== word.OFFERED) {
      if (Atomics.wait(words, word.STATE, state, IDLE_MS) === 'timed-out') moves(word.IDLE, word.GONE);
    } else if (moves(word.OFFERED, word.RUNNING)) {
      const [job, lane, tells] = [words[word.JOB], words[word.LANE], words[word.TELL]];
      let outcome = word.FAILED;
      try {
        let more;
        do {
          more = kernels.sd_job_step(job, lane);
          Atomics.add(words, word.PULSE, 1);
        } while (more && !Atomics.load(words, word.STOP));
        outcome = more ? word.PAUSED : word.FINISHED;
      } finally {
        moves(word.RUNNING, outcome);
        Atomics.notify(words, word.STATE);
      }
      if (tells) tell();
    }
  }
}
