// The folders of src/ and js/ are layers: none may depend on itself by way of others, and nor may a JS file.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { ROOT } from '../support/examples.js';

/** Pairs of a file and what it names in lines that match `pattern`. */
function referencesIn(folder, pattern) {
  return readdirSync(new URL(folder, ROOT), { recursive: true })
    .map((name) => name.replaceAll('\\', '/'))
    .filter((name) => /\.(c|h|inc|js)$/.test(name))
    .flatMap((name) =>
      [...readFileSync(new URL(`${folder}/${name}`, ROOT), 'utf8').matchAll(pattern)].map(([, to]) => [
        name,
        to,
      ]),
    );
}

/** One cycle among the edges, or undefined. */
function cycleIn(edges) {
  const cleared = new Set();
  const follow = (path) => {
    const node = path.at(-1);
    if (path.indexOf(node) < path.length - 1) return path.slice(path.indexOf(node)).join(' → ');
    if (cleared.has(node)) return undefined;
    for (const [from, to] of edges) {
      const cycle = from === node && to !== node && follow([...path, to]);
      if (cycle) return cycle;
    }
    cleared.add(node);
  };
  return edges.map(([from]) => follow([from])).find(Boolean);
}

const byFolder = (edges) => edges.map((ends) => ends.map((path) => path.split('/')[0]));

test('a cycle is found', () => {
  expect(
    cycleIn([
      ['a', 'b'],
      ['b', 'c'],
      ['c', 'b'],
    ]),
  ).toBe('b → c → b');
});

test('the folders of src/ have no cycle', () => {
  const includes = referencesIn('src', /^#include "(.*)"/gm).map(([from, to]) => [
    from,
    to.replace(/^segdist\/|\.h$/g, ''),
  ]);
  expect(includes.length).toBeGreaterThan(50);
  expect(cycleIn(byFolder(includes))).toBeUndefined();
});

describe('js/', () => {
  const imports = referencesIn('js', /^(?:import|export) [^;]*? from '(\.[^']*\.js)'/gm).map(([from, to]) => [
    from,
    posix.join(posix.dirname(from), to),
  ]);

  test('has no cycle of files', () => {
    expect(imports.length).toBeGreaterThan(50);
    expect(cycleIn(imports)).toBeUndefined();
  });

  test('has no cycle of folders', () => expect(cycleIn(byFolder(imports))).toBeUndefined());
});
