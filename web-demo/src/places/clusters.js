// DBSCAN's bookkeeping, as a union-find that takes one neighbourhood at a time and keeps none.

export const NOISE = -1;

export class Clusters {
  /** A core point's parent is an earlier core point or itself; a border point's is any core point. */
  #parent;
  #isCore;

  /** @param {number} count */
  constructor(count) {
    this.#parent = new Int32Array(count).fill(NOISE);
    this.#isCore = new Uint8Array(count);
  }

  /**
   * Points must come in order of index.
   * @param {number} point
   * @param {Int32Array} neighbours nearest first
   * @param {boolean} isCore
   */
  add(point, neighbours, isCore) {
    const parent = this.#parent;
    this.#isCore[point] = Number(isCore);
    if (isCore) parent[point] = point;
    for (let i = 0; i < neighbours.length; i++) {
      const other = neighbours[i];
      // A pair is settled at its later point, when both are known to be core or not.
      if (other >= point) continue;
      if (isCore && this.#isCore[other]) this.#join(point, other);
      else if (isCore && parent[other] === NOISE) parent[other] = point;
      else if (this.#isCore[other] && parent[point] === NOISE) parent[point] = other;
    }
  }

  /** Each point's cluster, named by its first core point, or NOISE. */
  labels() {
    return this.#parent.map((parent) => (parent === NOISE ? NOISE : this.#root(parent)));
  }

  /**
   * @param {number} a
   * @param {number} b
   */
  #join(a, b) {
    const rootA = this.#root(a);
    const rootB = this.#root(b);
    this.#parent[Math.max(rootA, rootB)] = Math.min(rootA, rootB);
  }

  /** @param {number} point */
  #root(point) {
    const parent = this.#parent;
    while (parent[point] !== point) point = parent[point] = parent[parent[point]];
    return point;
  }
}

/**
 * @param {Int32Array} labels
 * @returns {{ noise: number, clusters: [label: number, size: number][] }} the largest cluster first
 */
export function census(labels) {
  /** @type {Map<number, number>} */
  const sizes = new Map();
  for (const label of labels) sizes.set(label, (sizes.get(label) ?? 0) + 1);
  const noise = sizes.get(NOISE) ?? 0;
  sizes.delete(NOISE);
  return { noise, clusters: [...sizes].sort((a, b) => b[1] - a[1]) };
}
