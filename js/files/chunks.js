// Taking bytes in order from any source of a file, whatever the sizes of its chunks.
import { copyBytes } from '#host';
import { shown } from '../checks/errors.js';
import { checkAttached } from '../tensor/values.js';
import { BLOCK_BYTES, bytesOf } from './format.js';

/** @import { Call, Steps } from '../runtime/call.js' */

/**
 * The class of a value from any realm.
 * @param {unknown} value
 */
function classOf(value) {
  return Object.prototype.toString.call(value).slice(8, -1);
}

/**
 * @param {unknown} value
 * @returns {value is ArrayBufferView | ArrayBuffer}
 */
export function isBytes(value) {
  return ArrayBuffer.isView(value) || classOf(value).endsWith('ArrayBuffer');
}

/** @param {Blob} blob */
async function* slicesOf(blob) {
  for (let first = 0; first < blob.size; first += BLOCK_BYTES) {
    yield blob.slice(first, first + BLOCK_BYTES).arrayBuffer();
  }
}

/**
 * What a promise gives, within a verb.
 * @template T
 * @param {Promise<T>} promise
 * @returns {Steps<T>}
 */
function* awaited(promise) {
  /** @type {PromiseSettledResult<T>[]} */
  const outcomes = [];
  yield Promise.allSettled([promise]).then(([settled]) => void outcomes.push(settled));
  const [outcome] = outcomes;
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}

export class Chunks {
  /** The length of the whole source, where that is known beforehand. @type {number | undefined} */
  size;
  /** How many bytes have been taken. */
  position = 0;
  /** Whether the chunks come as promises. */
  waits = false;
  #call;
  #name;
  /** @type {Iterator<unknown> | AsyncIterator<unknown>} */
  #iterator;
  /** What is left of the latest chunk. @type {Uint8Array} */
  #rest = new Uint8Array(0);

  /**
   * @param {Call} call
   * @param {string} name
   * @param {any} source
   */
  constructor(call, name, source) {
    this.#call = call;
    this.#name = name;
    const isBlob = ['Blob', 'File'].includes(classOf(source));
    const chunks = isBytes(source) ? [source] : isBlob ? slicesOf(source) : source;
    if (isBlob) this.size = source.size;
    else if (Array.isArray(chunks))
      this.size = chunks.reduce((sum, chunk) => sum + this.#view(chunk).length, 0);

    if (typeof chunks === 'object' && chunks?.[Symbol.iterator]) {
      this.#iterator = chunks[Symbol.iterator]();
    } else if (!chunks?.[Symbol.asyncIterator]) {
      throw call.typeError(`${name} is ${shown(source)}, but must be bytes, a Blob or an iterable of chunks`);
    } else if (call.async) {
      this.#iterator = chunks[Symbol.asyncIterator]();
      this.waits = true;
    } else {
      throw call.typeError(`${name} is ${shown(source)}, which only an async call can read; pass its bytes`);
    }
  }

  /** @param {unknown} chunk */
  #view(chunk) {
    if (!isBytes(chunk)) {
      throw this.#call.typeError(`a chunk of ${this.#name} is ${shown(chunk)}, but must be bytes`);
    }
    const isView = ArrayBuffer.isView(chunk);
    if (chunk.byteLength === 0) checkAttached(this.#call, this.#name, isView ? chunk.buffer : chunk);
    return isView ? bytesOf(chunk) : new Uint8Array(chunk);
  }

  /**
   * Fills `into`, or as much of it as the source has left.
   * @param {Uint8Array} into
   * @returns {Steps<Uint8Array>} the part that was filled
   */
  *take(into) {
    let filled = 0;
    while (filled < into.length) {
      if (this.#rest.length === 0) {
        const next = /** @type {any} */ (this.#iterator.next());
        const { done, value } = this.waits ? yield* awaited(next) : next;
        if (done) break;
        this.#rest = this.#view(value);
      }
      const count = Math.min(this.#rest.length, into.length - filled);
      copyBytes(this.#rest.subarray(0, count), into.subarray(filled, filled + count));
      this.#rest = this.#rest.subarray(count);
      filled += count;
    }
    this.position += filled;
    return into.subarray(0, filled);
  }

  /** Lets the source go, as leaving a `for` loop does. */
  close() {
    // The call has its outcome already, so a stream that fails to close has nobody to tell.
    Promise.resolve(this.#iterator.return?.()).catch(() => {});
  }
}
