// A call's inputs on their way to the kernels: copied into wasm memory, or streamed from where they lie.
import { openStream, streams } from '../engine/streams.js';
import { SD_JOB_BYTES, SD_SOURCE_BYTES, sd_convert, sd_source_attach, sd_source_init } from '../wasm/core.js';
import { allocateSpare, commit, heap } from './heap.js';
import { runHere } from './job.js';
import { isWorthReusing, returnBuffer, takeBuffer } from './spare.js';
import { copyIn } from './transfer.js';

/**
 * @import { Dtype, TypedArray } from '../tensor/dtypes.js'
 * @import { Operand } from '../tensor/operand.js'
 * @import { Call } from './call.js'
 * @import { Store } from './store.js'
 */

/** A JS input smaller than this is copied whole even where it could be streamed. */
const STREAM_BYTES = 16384;

export class Inputs {
  /** Whether a job reads JS arrays, so that it must run on this thread before the verb returns. */
  streaming = false;
  /** Each source's address and operand, in turn, for errors. @type {(number | Operand)[]} */
  sources = [];
  /** Those that it reads from JS arrays. @type {Operand[]} */
  operands = [];
  /** The size of the operands that jobs may still read from JS, once copied in. */
  streamedBytes = 0;
  #call;
  /** @type {{ operand: Operand, dtype: Dtype, at: number }[] | undefined} */
  #pending;
  /** @type {Map<Operand, { stream: number, sources: number[] }> | undefined} */
  #streams;
  /** @type {ArrayBuffer[] | undefined} */
  #buffers;
  #flattenedBytes = 0;

  /** @param {Call} call */
  constructor(call) {
    this.#call = call;
  }

  /**
   * An array to flatten an input into. It holds anything at first, and counts against `maxMemory`
   * until the call ends.
   * @param {Dtype} dtype
   * @param {number} length
   */
  array(dtype, length) {
    const bytes = length * dtype.bytes;
    this.#flattenedBytes += bytes;
    heap.flattened += bytes;
    if (!isWorthReusing(bytes)) return new dtype.Array(length);
    const buffer = takeBuffer(bytes);
    (this.#buffers ??= []).push(buffer);
    return new dtype.Array(buffer).subarray(0, length);
  }

  /**
   * Has an operand written to `at` as `dtype`, at the next commit.
   * @param {Operand} operand
   * @param {Dtype} dtype
   * @param {number} at
   */
  write(operand, dtype, at) {
    (this.#pending ??= []).push({ operand, dtype, at });
  }

  /**
   * The address of an operand as `dtype`. It is copied there, unless it is resident as that.
   * @param {Operand} operand
   * @param {Dtype} [dtype]
   * @param {Store} [store] its owner, if it is to outlast the call
   */
  stage(operand, dtype = operand.dtype, store) {
    const converts = dtype.code !== operand.dtype.code;
    if (operand.inWasm && !converts) {
      if (operand.store) store?.hold(operand.store);
      return operand.at;
    }
    const bytes = operand.length * dtype.bytes;
    let at = store ? 0 : this.#call.memory.fromArena(bytes);
    if (at && !converts && !operand.decoder) {
      copyWhole(operand, at);
      return at;
    }
    const skew = converts ? 0 : skewOf(operand);
    at ||= (store ?? this.#call.memory).allocate(bytes + skew) + skew;
    this.write(operand, dtype, at);
    return at;
  }

  /**
   * Describes an operand to the kernels.
   * @param {Operand} operand
   * @param {number} at
   * @param {number} stream
   * @param {Dtype} dtype
   * @param {number} next
   */
  #describe(operand, at, stream, dtype, next) {
    const source = this.#call.memory.descriptor(SD_SOURCE_BYTES);
    sd_source_init(source, at, stream, dtype.code, operand.length, next);
    this.sources.push(source, operand);
    return source;
  }

  /**
   * A source that any thread can read at any time.
   * @param {Operand} operand
   * @param {Dtype} [dtype]
   * @param {number} [next]
   */
  resident(operand, dtype = operand.dtype, next = 0) {
    return this.#describe(operand, this.stage(operand, dtype), 0, dtype, next);
  }

  /**
   * A source that reads an operand where it is, for a job that runs before the verb returns.
   * @param {Operand} operand
   * @param {number} [next]
   */
  streamed(operand, next = 0) {
    if (!isWorthStreaming(operand)) return this.resident(operand, operand.dtype, next);
    let open = (this.#streams ??= new Map()).get(operand);
    if (!open) {
      this.#streams.set(operand, (open = { stream: openStreamOf(operand), sources: [] }));
      this.streamedBytes += operand.bytes;
    }
    const source = this.#describe(operand, 0, open.stream, operand.dtype, next);
    open.sources.push(source);
    return source;
  }

  /** Makes all that is allocated usable, and writes the inputs that wait for it. */
  commit() {
    commit(this.#call.verb);
    const pending = this.#pending;
    if (!pending) return;
    this.#pending = undefined;
    let job = 0;
    for (const { operand, dtype, at } of pending) {
      if (!operand.inWasm && dtype.code === operand.dtype.code) {
        copyWhole(operand, at);
        continue;
      }
      job ||= this.#call.memory.descriptor(SD_JOB_BYTES);
      const stream = operand.inWasm ? 0 : openStreamOf(operand);
      try {
        const source = this.#describe(operand, operand.at, stream, operand.dtype, 0);
        sd_convert(job, source, operand.length, at, dtype.code);
        runHere(this.#call, job);
      } finally {
        streams.delete(stream);
      }
    }
  }

  /**
   * Copies in every stream, so that the call can go on after its verb has returned, on any thread.
   * Does nothing if they do not fit.
   */
  detach() {
    const open = this.#streams ?? new Map();
    const bytes = this.streamedBytes + 16 * open.size;
    let next = allocateSpare(bytes);
    if (!next) return;
    this.#call.memory.blocks.push(next, bytes);
    for (const [operand, { sources }] of open) {
      const at = next + ((skewOf(operand) - next) & 15);
      copyWhole(operand, at);
      for (const source of sources) sd_source_attach(source, at);
      next = at + operand.bytes;
    }
    this.streaming = false;
  }

  close() {
    this.#streams?.forEach(({ stream }) => streams.delete(stream));
    this.#buffers?.forEach(returnBuffer);
    heap.flattened -= this.#flattenedBytes;
  }
}

/** @param {Operand} operand */
export function isWorthStreaming(operand) {
  return !operand.inWasm && operand.bytes >= STREAM_BYTES;
}

/** @param {Operand} operand one that is held in JS, as are those below */
function openStreamOf(operand) {
  return openStream(operand.decoder ?? /** @type {TypedArray} */ (operand.data));
}

/**
 * @param {Operand} operand
 * @param {number} at
 */
function copyWhole(operand, at) {
  if (operand.decoder) operand.decoder.decode(0, operand.length, at);
  else copyIn(/** @type {TypedArray} */ (operand.data), operand.dtype, at);
}

/**
 * Copies to shared memory are slow unless both ends have the same alignment.
 * @param {Operand} operand
 */
function skewOf(operand) {
  return operand.decoder ? 0 : /** @type {TypedArray} */ (operand.data).byteOffset % 8;
}
