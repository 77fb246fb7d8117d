import { readFileSync } from 'node:fs';
import { example, near, node, ROOT } from '../support/examples.js';

const { models } = JSON.parse(readFileSync(new URL('examples/gnn/pyg.json', ROOT), 'utf8'));

test.each(['gcn', 'graphSage', 'gat', 'gine', 'transformer', 'edgeConv'])(
  '%s gives the output of PyG',
  async (name) => {
    const { output } = (await example('gnn/compare.js')).results[name];
    const { shape, data } = models[name].output;
    expect([output.dtype, output.shape]).toEqual(['float32', shape]);
    expect([...output.data]).toEqual(data.map((y) => expect.closeTo(y, 5)));
  },
);

// TensorFlow.js loads its own WebAssembly, which it cannot do inside Jest's sandbox.
test('train.js learns, with the gradients of the dense product', async () => {
  const program = `
    import * as tf from '@tensorflow/tfjs';
    import { graph } from 'segdist/sync';
    import { accuracy, differentiableSum, losses } from './examples/gnn/train.js';

    const sum = differentiableSum(graph({ size: 3, source: [0, 0, 1], target: [1, 2, 2] }), 'edges', [2, 3, 5]);
    const matrix = tf.tensor([[0, 0, 0], [2, 0, 0], [3, 5, 0]]);
    const x = tf.tensor([[1, 2], [3, 4], [5, 6]]);
    const gradients = [sum, (h) => tf.matMul(matrix, h)].map((map) =>
      tf.grad((h) => tf.sum(tf.square(tf.gather(map(h), [2, 1, 2]))))(x).arraySync());
    console.log(JSON.stringify({ accuracy, losses, gradients }));`;
  const printed = await node('--input-type=module', '--eval', program);
  const { accuracy, losses, gradients } = JSON.parse(printed.trim().split('\n').at(-1));
  expect(gradients[0]).toEqual(gradients[1]);
  expect(gradients[0][1]).toEqual([360, 520]);
  expect(losses.at(-1)).toBeLessThan(losses[0] / 10);
  expect(accuracy).toBeGreaterThan(0.9);
});

test('heterogeneous.js', async () => {
  const { papers, readout } = await example('heterogeneous.js');
  expect([...papers.data]).toEqual([4, 0, 0, 4, 1, 5, 2, 2, 8, 4]);
  expect(readout.shape).toEqual([2, 4]);
  expect([...readout.data]).toEqual(near([5 / 3, 3, 4, 5, 5, 3, 8, 4]));
});
