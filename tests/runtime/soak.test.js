import { runScenario } from '../support/child.js';

test('100,000 mixed calls each give the sync result or their own error, and lose no memory', async () => {
  const { outcomes, leaked, grew } = await runScenario('soak', 'soak', 1, 100_000);
  expect(Object.keys(outcomes).sort()).toEqual(['aborted', 'bad id', 'misspelt', 'right', 'starved']);
  expect(outcomes.right).toBeGreaterThan(50_000);
  expect({ leaked, grew }).toEqual({ leaked: 0, grew: true });
});
