// Runs the examples, and the code in the manual.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, jest, test } from '@jest/globals';

const root = new URL('../', import.meta.url);

async function node(...args) {
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: fileURLToPath(root) });
  return stdout;
}

const near = (value) => (Array.isArray(value) ? value.map(near) : expect.closeTo(value, 6));
const dot = (a, b) => a.reduce((total, x, i) => total + x * b[i], 0);

/** What each short example must export. */
const CHECKS = {
  'attention.js'({ edges, features, weights, output }) {
    const z = features.map((row) => weights.project.map((unit) => dot(row, unit)));
    const attend = (node, head) => {
      const part = (of) => z[of].slice(2 * head, 2 * head + 2);
      const senders = edges.source.filter((_, edge) => edges.target[edge] === node);
      const powers = senders
        .map((sender) => dot(part(sender), weights.source[head]) + dot(part(node), weights.target[head]))
        .map((logit) => Math.exp(Math.max(logit, 0.2 * logit)));
      const total = powers.reduce((a, b) => a + b);
      return [0, 1].map((i) => senders.reduce((sum, from, j) => sum + powers[j] * part(from)[i], 0) / total);
    };
    expect(output.toArray()).toEqual(near(z.map((_, node) => [...attend(node, 0), ...attend(node, 1)])));
  },
  'dbscan.js'({ found }) {
    expect(found).toEqual({
      'cluster 0': ['Amsterdam', 'Brussels', 'Cologne', 'Frankfurt'],
      'cluster 1': ['Kobe', 'Kyoto', 'Osaka'],
      noise: ['Lima', 'Reykjavik'],
    });
  },
  'graphsage.js'({ output }) {
    expect(output.shape).toEqual([4, 2]);
    expect([...output.data]).toEqual([3, 2, 0.5, 0, 6.5, 0, 3, 0]);
  },
  'group-stats.js'({ table }) {
    expect(table).toEqual([
      { shop: 'north', count: 2, mean: 12, median: 12, std: near(Math.sqrt(8)) },
      { shop: 'south', count: 3, mean: 7, median: 6, std: near(Math.sqrt(13)) },
      { shop: 'pier', count: 0, mean: NaN, median: NaN, std: NaN },
      { shop: null, count: 1, mean: 7, median: 7, std: NaN },
    ]);
  },
  'heterogeneous.js'({ papers, readout }) {
    expect([...papers.data]).toEqual([4, 0, 0, 4, 1, 5, 2, 2, 8, 4]);
    expect(readout.shape).toEqual([2, 4]);
    expect([...readout.data]).toEqual(near([5 / 3, 3, 4, 5, 5, 3, 8, 4]));
  },
  'kmeans.js'({ centres, clusters }) {
    expect([...centres.data]).toEqual(near([0.8, 1, 9, 1, 5, 9]));
    expect([...clusters.data]).toEqual([0, 0, 0, 0, 0, 1, 1, 1, 2, 2]);
  },
  'masked-pooling.js'({ sentences }) {
    expect(sentences).toMatchObject({ dtype: 'float32', shape: [2, 2] });
    expect([...sentences.data]).toEqual([3, 5, 20, 30]);
  },
  'semantic-search.js'({ anyYear, recent }) {
    expect(anyYear.map(({ title }) => title)).toEqual(['Sourdough for beginners', 'The bakeries of Lisbon']);
    expect(recent).toEqual([
      { title: 'Rye without kneading', similarity: near(0.8 / Math.sqrt(1.01 * 0.65)) },
      { title: 'The bakeries of Lisbon', similarity: near(0.67 / Math.sqrt(1.01 * 0.85)) },
      { title: 'SIMD in the browser', similarity: near(0) },
    ]);
  },
};

describe('examples', () => {
  const short = readdirSync(new URL('examples', root)).filter((name) => /(?<!^digits)\.js$/.test(name));

  test.each(short)('%s gives the expected results', async (name) => {
    const log = jest.spyOn(console, 'log').mockImplementation(() => {});
    const table = jest.spyOn(console, 'table').mockImplementation(() => {});
    try {
      CHECKS[name](await import(`../examples/${name}`));
    } finally {
      log.mockRestore();
      table.mockRestore();
    }
  });

  test('digits.js classifies, clusters and compares the digits, and agrees with a plain loop', async () => {
    const printed = await node('examples/digits.js');
    const row = (title) =>
      new RegExp(`^  ${title}  +(.+)$`, 'm').exec(printed)[1].split(/ +/).map(parseFloat);

    expect(row('overall')).toEqual([95.1]);
    expect(printed).toMatch(/1 thread .* same neighbours/);
    expect(row('images').reduce((a, b) => a + b)).toBe(10000);
    expect(row('purity')[0]).toBeGreaterThan(50);
    expect(row('mean').slice(0, 2)).toEqual([45.1, 20]);
    expect(row('variance').slice(0, 2)).toEqual([4090.1, 1881.1]);
    expect(row('4')).toEqual([0.69, 1.34, 0.47, 0.55, 0, 0.34, 0.49, 0.41, 0.33, 0.16]);
  });
});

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

describe.each(['README.md', 'docs/api.md', 'docs/numerics.md', 'docs/runtime.md'])('%s', (page) => {
  const text = readFileSync(new URL(page, root), 'utf8');
  const blocks = [...text.matchAll(/^```js\r?\n(.*?)^```/gms)].map(({ index, 1: code }) => ({
    line: text.slice(0, index).split('\n').length,
    code,
  }));

  test.each(blocks)('the code at line $line does what its comments say', async ({ code }) => {
    const checked = withAssertions(code);
    expect(checked).toContain('assert.');
    expect(checked).not.toMatch(/\/\/ (=>|throws)/);
    await node('--input-type=module', '--eval', `import assert from 'node:assert';\n${checked}`);
  });
});
