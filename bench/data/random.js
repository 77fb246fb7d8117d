// Seeded randomness.

/**
 * A number in [0, 1) that depends on the arguments alone.
 * @param {number} seed
 * @param {number} index
 */
export function noise(seed, index) {
  let bits = (Math.imul(seed + 1, 0x632be5ab) + Math.imul(index, 0x9e3779b9)) | 0;
  bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
}

export class Random {
  #seed;
  #drawn = 0;

  /** @param {number} seed */
  constructor(seed) {
    this.#seed = seed;
  }

  next() {
    return noise(this.#seed, this.#drawn++);
  }

  /**
   * A whole number from `low` to `high`, with every order of magnitude equally likely.
   * @param {number} low
   * @param {number} high
   */
  magnitude(low, high) {
    return Math.round(low * (Math.max(low, high) / low) ** this.next());
  }

  /**
   * @template T
   * @param {readonly T[]} items
   */
  pick(items) {
    return items[Math.floor(this.next() * items.length)];
  }

  /**
   * Deals every item once before any comes again, so that a short run still covers them all.
   * @template T
   * @param {readonly T[]} items
   * @returns {() => T}
   */
  dealer(items) {
    /** @type {T[]} */
    let left = [];
    return () => {
      if (!left.length) left = [...items];
      return left.splice(Math.floor(this.next() * left.length), 1)[0];
    };
  }
}
