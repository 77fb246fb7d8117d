import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { node } from '../support/examples.js';

test('semantic-search.js finds the same articles after a restart', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'segdist-'));
  const file = join(folder, 'articles.safetensors');
  try {
    for (const stored of [0, 5]) {
      expect((await node('examples/semantic-search.js', file)).trim().split('\n')).toEqual([
        `Opened ${file} with ${stored} articles`,
        'Any year: Sourdough for beginners (1.00), Rye without kneading (0.99)',
        'Since 2024: Rye without kneading (0.99), The bakeries of Lisbon (0.72), SIMD in the browser (0.00)',
      ]);
    }
    expect(readdirSync(folder)).toEqual(['articles.safetensors']);
  } finally {
    rmSync(folder, { recursive: true });
  }
});
