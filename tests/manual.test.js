// Runs the code in the manual.
import { readdirSync, readFileSync } from 'node:fs';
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

describe.each(['README.md', ...PAGES])('%s', (page) => {
  const text = readFileSync(new URL(page, ROOT), 'utf8');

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
