// Global lookups are slow inside Jest's sandbox, so the loops below use these bindings.
const { cos, floor, imul, log, sqrt, PI } = Math;

/** A seeded generator (a Weyl sequence through a 32-bit mixer), so that every failure can be replayed. */
export function createRandom(seed) {
  let state = seed | 0;

  /** Uniform in [0, 1), in steps of 2^-32. */
  function next() {
    state = (state + 0x9e3779b9) | 0;
    let bits = imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  /** A whole number from `low` to `high`, both included. */
  const int = (low, high) => low + floor(next() * (high - low + 1));

  return {
    next,
    int,
    uniform: (low, high) => low + (next() + next() / 2 ** 32) * (high - low),
    normal: () => sqrt(-2 * log(1 - next())) * cos(2 * PI * next()),
    chance: (probability) => next() < probability,
    pick: (choices) => choices[int(0, choices.length - 1)],
  };
}

/** A new `Type` (Array or a typed array) that holds `value(i)` at each i; far quicker than `Type.from`. */
export function filled(Type, length, value) {
  const array = new Type(length);
  for (let i = 0; i < length; i++) array[i] = value(i);
  return array;
}
