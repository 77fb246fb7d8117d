import { element } from './dom.js';

/**
 * A row of a list of class `ranking`.
 * @param {Node | string} code
 * @param {string} name
 * @param {string} figure
 */
export function listRow(code, name, figure) {
  return element(
    'li',
    {},
    element('b', {}, code),
    element('span', { title: name }, name),
    // Not an `output`, which a screen reader would read out at every change.
    element('data', {}, figure),
  );
}
