import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { stampOf } from '../../scripts/wasm/stamp.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

test('the committed wasm was built from the present C; if not, run make', () => {
  expect(readFileSync(`${ROOT}/js/wasm/sources.sha256`, 'utf8')).toBe(stampOf(ROOT));
});
