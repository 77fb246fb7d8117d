// The order of keys.

/** Keys of different types come in this order. The objects are Dates. */
const TYPE_ORDER = { boolean: 0, number: 1, bigint: 1, object: 2, string: 3 };

/**
 * @param {any} a
 * @param {any} b
 */
function compare(a, b) {
  const rank = (/** @type {unknown} */ key) => TYPE_ORDER[/** @type {keyof TYPE_ORDER} */ (typeof key)];
  return (typeof a === typeof b ? 0 : rank(a) - rank(b)) || (a < b ? -1 : 1);
}

/**
 * Distinct keys in ascending order: strings by code unit, and `null` last.
 * @param {import('../checks/errors.js').Errors} errors
 * @param {string} name
 * @param {unknown[]} keys
 */
export function sortKeys(errors, name, keys) {
  /** @type {unknown[]} */
  let sorted = keys.filter((key) => key !== null);
  const allAre = (/** @type {string} */ type) => sorted.every((key) => typeof key === type);
  // The engine's own comparisons are several times as fast.
  if (allAre('number')) sorted = Array.from(new Float64Array(/** @type {number[]} */ (sorted)).sort());
  else if (allAre('string')) sorted.sort();
  else if (!sorted.some((key) => typeof key === 'symbol')) sorted.sort(compare);
  else throw errors.typeError(`${name} holds a symbol, which cannot be sorted`);
  if (sorted.length < keys.length) sorted.push(null);
  return sorted;
}
