import { example, near } from '../support/examples.js';

test('semantic-search.js', async () => {
  const { anyYear, recent } = await example('semantic-search.js');
  expect(anyYear.map(({ title }) => title)).toEqual(['Sourdough for beginners', 'The bakeries of Lisbon']);
  expect(recent).toEqual([
    { title: 'Rye without kneading', similarity: near(0.8 / Math.sqrt(1.01 * 0.65)) },
    { title: 'The bakeries of Lisbon', similarity: near(0.67 / Math.sqrt(1.01 * 0.85)) },
    { title: 'SIMD in the browser', similarity: near(0) },
  ]);
});
