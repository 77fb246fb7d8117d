import { example, near } from '../support/examples.js';

test('group-stats.js', async () => {
  const { table, streamed } = await example('group-stats.js');
  expect(table).toEqual([
    { shop: 'north', count: 2, mean: 12, median: 12, std: near(Math.sqrt(8)), dearest: [14, 10] },
    { shop: 'south', count: 3, mean: 7, median: 6, std: near(Math.sqrt(13)), dearest: [11, 6] },
    { shop: 'pier', count: 0, mean: NaN, median: NaN, std: NaN, dearest: [NaN, NaN] },
    { shop: null, count: 1, mean: 7, median: 7, std: NaN, dearest: [7, NaN] },
  ]);
  expect(streamed.keys).toEqual(['north', 'south', 'pier', null]);
  expect([...streamed.values.data]).toEqual([12, 7, NaN, 7]);
});
