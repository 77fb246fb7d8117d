import { example } from '../support/examples.js';

test('dbscan.js', async () => {
  const { found } = await example('dbscan.js');
  expect(found).toEqual({
    'cluster 0': ['Amsterdam', 'Brussels', 'Cologne', 'Frankfurt'],
    'cluster 1': ['Kobe', 'Kyoto', 'Osaka'],
    noise: ['Lima', 'Reykjavik'],
  });
});
