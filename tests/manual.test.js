// Runs the code in the manual, and follows its links.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { node, ROOT } from './support/examples.js';

const PAGES = readdirSync(new URL('docs', ROOT), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

/** Turns the lines `code; // => value` and `code; // throws Name: message` into assertions. */
function withAssertions(code) {
  return code
    .replace(/^(.+); \/\/ => (.+)$/gm, 'assert.deepStrictEqual($1, $2);')
    .replace(
      /^(.+); \/\/ throws (\w+): (.+)$/gm,
      (_, call, name, message) =>
        `await assert.rejects(async () => ${call}, ${JSON.stringify({ name, message })});`,
    );
}

/** The anchors of a page's headings. */
function anchorsOf(page) {
  const headings = readFileSync(page, 'utf8').match(/^#+ .*/gm);
  return headings.map(
    (line) =>
      `#${line
        .toLowerCase()
        .replace(/^#+ |[^\w -]/g, '')
        .replaceAll(' ', '-')}`,
  );
}

describe.each(['README.md', 'CHANGELOG.md', ...PAGES])('%s', (page) => {
  const text = readFileSync(new URL(page, ROOT), 'utf8');

  test('has no dead link', () => {
    const links = [...text.matchAll(/\]\((?!http)([^ )]+)\)/g)].map(
      ([, to]) => new URL(to, new URL(page, ROOT)),
    );
    const dead = links.filter((url) => !existsSync(url) || (url.hash && !anchorsOf(url).includes(url.hash)));
    expect(dead.map(String)).toEqual([]);
  });

  // A block marked ```js browser is run by the browser tests.
  for (const { index, 1: code } of text.matchAll(/^```js\r?\n(.*?)^```/gms)) {
    test(`the code at line ${text.slice(0, index).split('\n').length} does what its comments say`, async () => {
      const checked = withAssertions(code);
      expect(checked).toContain('assert.');
      expect(checked).not.toMatch(/\/\/ (=>|throws)/);
      await node('--input-type=module', '--eval', `import assert from 'node:assert';\n${checked}`);
    });
  }
});
