import { example, near } from '../support/examples.js';

const dot = (a, b) => a.reduce((total, x, i) => total + x * b[i], 0);

test('attention.js', async () => {
  const { edges, features, weights, output } = await example('attention.js');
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
});

test('graphsage.js', async () => {
  const { output } = await example('graphsage.js');
  expect(output.shape).toEqual([4, 2]);
  expect([...output.data]).toEqual([3, 2, 0.5, 0, 6.5, 0, 3, 0]);
});

test('heterogeneous.js', async () => {
  const { papers, readout } = await example('heterogeneous.js');
  expect([...papers.data]).toEqual([4, 0, 0, 4, 1, 5, 2, 2, 8, 4]);
  expect(readout.shape).toEqual([2, 4]);
  expect([...readout.data]).toEqual(near([5 / 3, 3, 4, 5, 5, 3, 8, 4]));
});
