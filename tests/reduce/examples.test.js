import { example } from '../support/examples.js';

test('masked-pooling.js', async () => {
  const { sentences } = await example('masked-pooling.js');
  expect(sentences).toMatchObject({ dtype: 'float32', shape: [2, 2] });
  expect([...sentences.data]).toEqual([3, 5, 20, 30]);
});
