import { edgeDistances, graph, pairedDistances } from 'segdist/sync';
import { METRICS_AND_DTYPES } from '../support/metrics.js';
import { checkCases } from '../support/property.js';
import { filled } from '../support/random.js';
import { createProblem } from '../support/rows.js';
import { nodeValues, randomScene } from './scenes.js';

/** The rows that some ids name, with each head as a row of its own. */
function gathered({ data, shape }, ids) {
  const [size, width] = [data.length / shape[0], shape.at(-1)];
  const rows = filled(
    data.constructor,
    ids.length * size,
    (i) => data[ids[Math.floor(i / size)] * size + (i % size)],
  );
  return { data: rows, shape: [rows.length / width, width] };
}

// pairedDistances is tested against each metric's definition.
const caseOf = (metric, dtype) => (random, mostEdges, hold) => {
  const sameValues = random.chance(0.3);
  const scene = randomScene(random, mostEdges, hold, sameValues);
  const [heads, width] = [random.pick([[], [1], [3]]), random.pick([1, 3, 16, 21])];
  const problemOf = (n) => createProblem({ seed: random.int(0, 1e9), metric, dtype, m: 1, n, width });
  const draw = (nodes) => {
    const { data, shape } = problemOf(nodes * (heads[0] ?? 1)).y;
    return { data, shape: [nodes, ...heads, shape[1]] };
  };
  const value = nodeValues(random, scene, draw);
  const receiverValue = sameValues ? undefined : nodeValues(random, scene, draw, () => 'own');
  const { options } = problemOf(1);
  const supplied = { value: scene.supply(value), receiverValue: scene.supply(receiverValue) };
  const alongEdges = ({ senders, receivers, count }, i) => {
    const ends = [gathered(value[i], senders), gathered((receiverValue ?? value)[i], receivers)];
    const { data, dtype: measured } = pairedDistances(...ends, metric, options);
    return { data, dtype: measured, shape: [count, ...heads] };
  };
  return {
    verb: 'edgeDistances',
    args: [scene.g, metric, { ...scene.options, ...supplied, ...options }],
    expected: () => scene.unlist(scene.sets.map(alongEdges)),
  };
};

test.each(METRICS_AND_DTYPES)('%s in %s is pairedDistances of the two ends', (metric, dtype) =>
  checkCases(caseOf(metric, dtype), 300, 4),
);

test('is so across many tasks', () => checkCases(caseOf('dot', 'float32'), 60_000, 2));

const g = graph({
  nodeSets: { a: { size: 1, features: { at: [[0, 0]] } }, b: { size: 1, features: { at: [[3, 4]] } } },
  edgeSets: { e: { from: 'a', to: 'b', source: [0], target: [0] } },
});

test('a feature is read at both ends, and the metric is euclidean by default', () => {
  expect(edgeDistances(g, undefined, { feature: 'at' }).toArray()).toEqual([5]);
  expect(edgeDistances(g, 'l1', { feature: 'at', receiverValue: [[1, 1]] }).toArray()).toEqual([2]);
});

test('plain numbers take the dtype of the other end', () => {
  const value = { data: Float32Array.of(1, 2), shape: [1, 2] };
  expect(edgeDistances(g, 'dot', { value, receiverValue: [[1, 1]] }).dtype).toBe('float32');
});

// prettier-ignore
test.each([
  ['dot', { value: [[1, 2]] }, TypeError, /value without receiverValue needs edges within one node set/],
  ['dot', { value: [1], receiverValue: [1] }, RangeError, /value has shape \[1\].*\[nodes, width\]/],
  ['dot', { value: [[1, 2]], receiverValue: [[1]] }, RangeError, /receiverValue has shape \[1,1\]/],
  ['kl', { value: [[1, 2]], receiverValue: [[1, -1]] }, RangeError, /receiverValue\[0\]\[1\] is -1/],
])('%s refuses %j', (metric, options, kind, message) => {
  expect(() => edgeDistances(g, metric, options)).toThrow(kind);
  expect(() => edgeDistances(g, metric, options)).toThrow(message);
});
