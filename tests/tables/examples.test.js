import { example, near } from '../support/examples.js';

test('group-stats.js', async () => {
  const { table } = await example('group-stats.js');
  expect(table).toEqual([
    { shop: 'north', count: 2, mean: 12, median: 12, std: near(Math.sqrt(8)) },
    { shop: 'south', count: 3, mean: 7, median: 6, std: near(Math.sqrt(13)) },
    { shop: 'pier', count: 0, mean: NaN, median: NaN, std: NaN },
    { shop: null, count: 1, mean: 7, median: 7, std: NaN },
  ]);
});
