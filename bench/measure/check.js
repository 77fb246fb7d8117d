// These checks catch wrong results; the tests hold the library to its accuracy bounds.

const RELATIVE = 1e-3;

/**
 * @param {string} what
 * @param {number} actual
 * @param {number} expected
 * @param {number} scale the size of typical values, since terms may cancel in this one
 */
export function checkNumber(what, actual, expected, scale) {
  if (!isClose(actual, expected, scale)) throw new Error(`${what} is ${actual}, but should be ${expected}`);
}

/**
 * @param {number} actual
 * @param {number} expected
 * @param {number} scale
 */
function isClose(actual, expected, scale) {
  if (!Number.isFinite(expected)) return Object.is(actual, expected);
  return Math.abs(actual - expected) <= RELATIVE * (Math.abs(expected) + scale);
}

/** @param {ArrayLike<number>} values */
export function typicalSize(values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) if (Number.isFinite(values[i])) sum += Math.abs(values[i]);
  return sum / values.length || 0;
}

/**
 * @param {ArrayLike<number>} actual
 * @param {ArrayLike<number>} expected
 * @param {number} leastScale for results that may all be close to 0
 */
export function checkArray(actual, expected, leastScale = 1e-6) {
  if (actual.length !== expected.length) {
    throw new Error(`the result has ${actual.length} elements, but should have ${expected.length}`);
  }
  const scale = expected instanceof Int32Array ? undefined : Math.max(leastScale, typicalSize(expected));
  for (let i = 0; i < expected.length; i++) {
    // Positions and counts must be exact.
    if (actual[i] === expected[i] || (scale !== undefined && isClose(actual[i], expected[i], scale)))
      continue;
    throw new Error(`result[${i}] is ${actual[i]}, but should be ${expected[i]}`);
  }
}
