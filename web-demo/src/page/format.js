// Numbers as the page writes them.

export const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 }).format;
export const rounded = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format;

/** Three figures, with an exponent in place of many zeros. @param {number} value */
export function small(value) {
  return value < 1e-4 ? value.toExponential(2) : rounded(value);
}

/** @param {number} ms */
export function duration(ms) {
  if (ms >= 1000) return `${rounded(ms / 1000)} s`;
  return `${ms < 10 ? ms.toFixed(1) : whole(ms)} ms`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
}
