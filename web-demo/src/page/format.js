// Numbers as the page writes them.

export const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 }).format;
export const rounded = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format;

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
