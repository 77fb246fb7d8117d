// A call's inputs on their way to the kernels: copied into wasm memory, or streamed from where they lie.
import { copyBytes } from '#host';
import { buffer } from '../engine/engine.js';
import { openStream, streams } from '../engine/streams.js';
import { SD_JOB_BYTES, SD_SOURCE_BYTES, sd_convert, sd_source_attach, sd_source_init } from '../wasm/core.js';
import { allocateSpare, commit } from './heap.js';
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
  #call;
  /** @type {{ operand: Operand, dtype: Dtype, at: number }[] | undefined} */
  #pending;
  /** @type {{ stream: number, source: number, data: TypedArray }[] | undefined} */
  #streams;
  /** @type {ArrayBuffer[] | undefined} */
  #buffers;

  /** @param {Call} call */
  constructor(call) {
    this.#call = call;
  }

  /**
   * An array to flatten an input into. It holds anything at first, and lasts until the call ends.
   * @param {Dtype} dtype
   * @param {number} length
   */
  array(dtype, length) {
    const bytes = length * dtype.bytes;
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
    const { data } = operand;
    const converts = dtype.code !== operand.dtype.code;
    if (!data && !converts) {
      if (operand.store) store?.hold(operand.store);
      return operand.at;
    }
    const bytes = operand.length * dtype.bytes;
    let at = store ? 0 : this.#call.memory.fromArena(bytes);
    if (at && data && !converts) {
      copyIn(data, dtype, at);
      return at;
    }
    // Copies to shared memory are slow unless both ends have the same alignment.
    const skew = data && !converts ? data.byteOffset % 8 : 0;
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
    return this.#stream(operand, next);
  }

  /**
   * @param {Operand} operand
   * @param {number} next
   */
  #stream(operand, next) {
    const { data } = operand;
    const stream = data ? openStream(data) : 0;
    const source = this.#describe(operand, operand.at, stream, operand.dtype, next);
    if (data) (this.#streams ??= []).push({ stream, source, data });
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
      if (operand.data && dtype.code === operand.dtype.code) {
        copyIn(operand.data, dtype, at);
      } else {
        job ||= this.#call.memory.descriptor(SD_JOB_BYTES);
        sd_convert(job, this.#stream(operand, 0), operand.length, at, dtype.code);
        runHere(this.#call, job);
      }
    }
  }

  /** The bytes of the JS arrays that jobs may still read. */
  get streamedBytes() {
    return (this.#streams ?? []).reduce((sum, { data }) => sum + data.byteLength, 0);
  }

  /**
   * Copies in every stream, so that the call can go on after its verb has returned, on any thread.
   * Does nothing if they do not fit.
   */
  detach() {
    const open = this.#streams ?? [];
    const bytes = this.streamedBytes + 16 * open.length;
    let next = allocateSpare(bytes);
    if (!next) return;
    this.#call.memory.blocks.push(next, bytes);
    for (const { source, data } of open) {
      const at = next + ((data.byteOffset - next) & 15);
      copyBytes(
        new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
        new Uint8Array(buffer, at, data.byteLength),
      );
      sd_source_attach(source, at);
      next = at + data.byteLength;
    }
    this.streaming = false;
  }

  close() {
    if (this.#streams) for (const { stream } of this.#streams) streams.delete(stream);
    this.#buffers?.forEach(returnBuffer);
  }
}

/** @param {Operand} operand */
export function isWorthStreaming(operand) {
  return operand.data !== undefined && operand.data.byteLength >= STREAM_BYTES;
}
