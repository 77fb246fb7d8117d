// Large JS buffers that calls have done with, until the garbage collector takes them. Flattening an
// input into fresh memory takes three times as long, as every page of that faults.

const [LEAST_BYTES, MOST_BYTES] = [2 ** 16, 2 ** 30];

/** @type {Set<WeakRef<ArrayBuffer>>} */
const spare = new Set();

/** @param {number} bytes */
export function isWorthReusing(bytes) {
  return bytes >= LEAST_BYTES && bytes <= MOST_BYTES && typeof WeakRef === 'function';
}

/**
 * A buffer of at least this size, with anything in it.
 * @param {number} bytes
 */
export function takeBuffer(bytes) {
  for (const reference of spare) {
    const buffer = reference.deref();
    if (buffer && buffer.byteLength < bytes) continue;
    spare.delete(reference);
    if (buffer) return buffer;
  }
  // Nothing weakly held goes before the event loop turns, so there must be few sizes.
  return new ArrayBuffer(2 ** Math.ceil(Math.log2(bytes)));
}

/** @param {ArrayBuffer} buffer */
export function returnBuffer(buffer) {
  spare.add(new WeakRef(buffer));
}
