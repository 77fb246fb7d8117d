// What a worker thread does: it steps the jobs that it is offered.
import { instantiate, link } from '../engine/instance.js';
import * as word from './protocol.js';

/** An idle worker ends after this long, and another starts when there is work again. */
const IDLE_MS = 30000;

/**
 * Serves offers until one needs a module that is still in the thread's message queue.
 * @param {word.WorkerSetup} setup
 * @param {() => void} tell wakes the main thread
 * @param {() => void} end ends this thread
 * @returns {(module: WebAssembly.Module) => void} takes such a module, and goes on
 */
export function work({ core, memory, control }, tell, end) {
  const { kernels, stackPointer } = instantiate(core, memory);
  stackPointer.value = control;
  const words = new Int32Array(memory.buffer, control, word.CONTROL_WORDS);
  let linked = 0;
  /** @type {(from: number, to: number) => boolean} */
  const moves = (from, to) => Atomics.compareExchange(words, word.STATE, from, to) === from;

  function run() {
    const [job, context, tells] = [words[word.JOB], words[word.CONTEXT], words[word.TELL]];
    let outcome = word.FAILED;
    try {
      let more;
      do {
        more = kernels.sd_job_step(job, context);
        Atomics.add(words, word.PULSE, 1);
      } while (more && !Atomics.load(words, word.STOP));
      outcome = more ? word.PAUSED : word.FINISHED;
    } finally {
      moves(word.RUNNING, outcome);
      Atomics.notify(words, word.STATE);
    }
    if (tells) tell();
  }

  function serve() {
    for (let state; (state = Atomics.load(words, word.STATE)) !== word.GONE;) {
      if (state !== word.OFFERED) {
        if (Atomics.wait(words, word.STATE, state, IDLE_MS) === 'timed-out') moves(word.IDLE, word.GONE);
      } else if (moves(word.OFFERED, word.RUNNING)) {
        // Only now can the offer no longer be swapped for one that needs more.
        if (linked < words[word.MODULES]) return;
        run();
      }
    }
    end();
  }

  moves(word.STARTING, word.IDLE);
  tell();
  serve();
  return (module) => {
    link(module, kernels);
    if (++linked < words[word.MODULES]) return;
    run();
    serve();
  };
}
