// Errors that name the verb in which they arose, and the words that they use for values.

export const BIG_INTEGER_RULE =
  "a 64-bit integer must lie within ±2^53; tensor(x, { dtype: 'float64' }) rounds it";

export class Errors {
  /** @param {string} verb */
  constructor(verb) {
    this.verb = verb;
  }

  /** @param {string} message */
  typeError(message) {
    return new TypeError(`${this.verb}: ${message}`);
  }

  /** @param {string} message */
  rangeError(message) {
    return new RangeError(`${this.verb}: ${message}`);
  }
}

/**
 * A value, as an error message quotes it.
 * @param {unknown} value
 */
export function shown(value) {
  if (typeof value === 'string') return `'${value.length > 40 ? `${value.slice(0, 40)}…` : value}'`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  const kind = Object.prototype.toString.call(value).slice(8, -1);
  if (kind === 'Promise') return 'a Promise (is an await missing?)';
  return `${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`;
}

/**
 * Names an element, as in `x[3][1]`.
 * @param {string} name
 * @param {readonly number[]} shape
 * @param {number} position
 */
export function elementName(name, shape, position) {
  let subscripts = '';
  let rest = position;
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    subscripts = `[${rest % shape[axis]}]${subscripts}`;
    rest = Math.floor(rest / shape[axis]);
  }
  return name + subscripts;
}
