// Numbers as the page writes them.

export const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 }).format;
export const rounded = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format;

/** @param {number} ms */
export function duration(ms) {
  return ms < 1000 ? `${rounded(ms)} ms` : `${rounded(ms / 1000)} s`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
}
