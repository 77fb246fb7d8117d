let copies = 0;

/**
 * A copy of a function with type feedback of its own. A loop shared by every dtype and operation would go
 * megamorphic, and run several times slower than the one that a user writes for a single purpose.
 * @template {Function} F
 * @param {F} fn must use nothing but its arguments and globals
 * @returns {F}
 */
export function specialise(fn) {
  const isMethod = /^\w+\(/.test(String(fn));
  // Engines share the code of equal sources, so each gets a number.
  return new Function(`'use strict'; return ${isMethod ? 'function ' : ''}${fn}; // ${copies++}`)();
}
