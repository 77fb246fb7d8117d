import { graph, info, messages, propagate, upload } from 'segdist/sync';
import { randomActivation } from '../layers/reference.js';
import { withHandles } from '../support/entries.js';
import { checkCases } from '../support/property.js';
import * as reference from '../support/reference.js';
import * as samples from '../support/samples.js';
import { FLOATS, partsOf, tensorOf } from '../support/tensors.js';
import { bySet, expectedMessages, nodeValues, randomScene } from './scenes.js';

const { abs, ceil, floor, max } = Math;
const SCALES = [
  ['tiny inputs', 60, 200],
  ['inputs of several chunks', 3000, 50],
  ['inputs of several tasks', 100_000, 5],
];

/** With `exact`, every message is exact in float32, so that ties and extremes are the same in any precision. */
function randomMessage(random, budget, hold, exact) {
  const width = samples.randomWidth(random, budget);
  const rowShape = random.pick([[width], [3, ceil(width / 3)], [width, 1], width === 1 ? [] : [width]]);
  const normalize = !exact && random.chance(0.4) ? 'symmetric' : undefined;
  const scene = randomScene(random, ceil(budget / max(1, width) / 2), hold, normalize);
  const dtype = samples.randomDtype(random);
  const real = partsOf(dtype) === 1;
  const draw = (rows) => {
    const own = real && random.chance(0.1) ? samples.randomRealDtype(random) : dtype;
    if (!exact) return samples.randomValues(random, own, [rows, ...rowShape], true);
    return tensorOf(own === 'float16' ? 'float32' : own, [rows, ...rowShape], () =>
      random.int(own[0] === 'u' ? 0 : -9, 9),
    );
  };
  const heads = rowShape[0] && random.chance(0.5) ? [rowShape[0]] : [];
  const drawWeights = ({ count }) =>
    exact
      ? tensorOf(random.pick(FLOATS), [count, ...heads], () => random.pick([0, 0.5, 1, 2, -1]))
      : samples.randomWeights(random, [count, ...heads]);
  const maybe = (make) => (random.chance(0.5) ? make() : undefined);
  const terms = {
    value: nodeValues(random, scene, draw),
    receiverValue: maybe(() => nodeValues(random, scene, draw, () => 'own')),
    edgeValue: maybe(() => scene.sets.map(({ count }) => draw(count))),
    weights: maybe(() => scene.sets.map(drawWeights)),
  };
  const exactActivation = random.pick([{ activation: 'relu' }, { activation: 'leaky_relu', slope: 0.25 }]);
  const rest = { normalize, ...(real && (exact ? exactActivation : randomActivation(random))) };
  if (exact && !real) terms.edgeValue ??= scene.sets.map(({ count }) => draw(count));
  const supplied = Object.fromEntries(
    Object.entries(terms).map(([name, tensors]) => [name, scene.supply(tensors)]),
  );
  if (new Set(terms.receiverValue).size === 1 && random.chance(0.5))
    [supplied.receiverValue] = terms.receiverValue;
  return {
    scene,
    dtype,
    rowShape,
    message: { ...terms, ...rest },
    options: { ...scene.options, ...supplied, ...rest },
  };
}

function messagesCase(random, budget, hold) {
  const { scene, message, options } = randomMessage(random, budget, hold, false);
  return {
    verb: 'messages',
    args: [scene.g, options],
    expected: () => bySet(scene, expectedMessages(scene, message)),
  };
}

function anyReducerCase(random, budget, hold) {
  const { scene, dtype, rowShape, message, options } = randomMessage(random, budget, hold, true);
  const reduction = samples.randomReduction(random, dtype, { joins: rowShape.length > 0 });
  const settings = { ...reduction.options, size: scene.sizes.own };
  return {
    verb: 'propagate',
    args: [scene.g, reduction.op, { ...options, ...reduction.options }],
    expected: () =>
      reference.scatter(expectedMessages(scene, message), scene.receivers, reduction.op, settings),
  };
}

function maskedSumCase(random, budget, hold) {
  const { scene, message, options } = randomMessage(random, budget, hold, false);
  const heads = message.weights?.[0].shape[1] ?? 1;
  const flags = random.chance(0.4)
    ? scene.sets.map(({ count }) => tensorOf('uint8', [count], () => random.int(0, 2)))
    : undefined;
  return {
    verb: 'propagate',
    args: [scene.g, 'sum', { ...options, mask: scene.supply(flags) }],
    expected() {
      const mask = flags && reference.concatenate(flags).data;
      const sent = expectedMessages(scene, {
        ...message,
        kept: (i) => !mask || mask[floor(i / heads)] !== 0,
      });
      const ids = scene.receivers.map((id, edge) => (mask?.[edge] === 0 ? -1 : id));
      const sum = (data) => reference.scatter({ ...sent, data }, ids, 'sum', { size: scene.sizes.own });
      const [result, errors] = [sum(sent.data), sum(sent.tolerance.map(abs))];
      return { ...result, tolerance: result.tolerance.map((allowed, i) => allowed + errors.data[i]) };
    },
  };
}

describe.each([
  ['messages', messagesCase],
  ['propagate under any reducer', anyReducerCase],
  ['propagate with any activation, normalize and a mask', maskedSumCase],
])('%s', (_, makeCase) => {
  test.each(SCALES)('agrees with the reference on %s', (_, budget, runs) =>
    checkCases(makeCase, budget, runs),
  );
});

const edge = () => graph({ size: 2, source: [0], target: [1] });

test('a float32 message is right where its weight or a partial sum lies beyond float32', () => {
  const [big, minus] = [Float32Array.of(2 ** 127, 2 ** 127), Float32Array.of(-(2 ** 127))];
  for (const [options, expected] of [
    [{ value: big, receiverValue: big, edgeValue: minus }, 2 ** 127],
    [{ value: big, receiverValue: big, weights: [0.25] }, 2 ** 126],
    [{ value: big, activation: 'relu', weights: [2 ** -200] }, 2 ** -73],
  ]) {
    expect(messages(edge(), options).toArray()).toEqual([expected]);
    for (const op of ['sum', 'max', 'median']) expect(propagate(edge(), op, options).data[1]).toBe(expected);
  }
});

test('a normalised weight may lie beyond float32', () => {
  const g = graph({ size: 2, source: [0, 0, 1], target: [0, 1, 1] });
  const options = { value: Float32Array.of(2 ** 100, 0), weights: [1, 2 ** -200, 1], normalize: 'symmetric' };
  expect(messages(g, options).data[1]).toBe(2 ** -100);
  for (const op of ['sum', 'max']) expect(propagate(g, op, options).data[1]).toBe(2 ** -100);
});

test('positions and quantiles do not see float32 messages rounded', () => {
  const g = graph({ size: 2, source: [0, 0], target: [1, 1] });
  const options = { value: Float32Array.of(1, 0), edgeValue: Float32Array.of(0, 2 ** -30) };
  expect(propagate(g, 'argmax', options).data[1]).toBe(1);
});

test('each edge has its own receiver, among hubs and long runs of nodes with no edges', () =>
  withHandles((hold) => {
    const target = [700, 0, 701, 1999].flatMap((node, i) => Array([256, 1, 700, 3][i]).fill(node));
    const g = hold(graph({ size: 2500, source: target, target }));
    const [value, receiverValue] = [new Float64Array(2500), new Float64Array(2500).map((_, i) => i)];
    const means = propagate(g, 'mean', { value, receiverValue }).data;
    expect(means).toEqual(receiverValue.map((node) => (target.includes(node) ? node : 0)));
    const sums = propagate(g, 'sum', { value: receiverValue, normalize: 'symmetric' }).data;
    sums.forEach((sum, node) => expect(sum).toBeCloseTo(means[node], 9));
  }));

test('a message may be wider than a task', () => {
  const value = tensorOf('float32', [2, 2, 70_001], (i) => i);
  const { data } = messages(edge(), { value, receiverValue: value, weights: [[1, -1]] });
  expect(data.every((y, i) => y === (2 * i + 140_002) * (i < 70_001 ? 1 : -1))).toBe(true);
});

test('receiverValue for several sets may be one nested array, or one for each set', () => {
  const edges = { from: 'n', to: 'n', source: [0], target: [1] };
  const g = graph({
    nodeSets: { n: { size: 2, features: { h: [[1], [2]] } } },
    edgeSets: { a: edges, b: edges },
  });
  const heard = (receiverValue) =>
    propagate(g, 'sum', { edgeSet: ['a', 'b'], feature: 'h', receiverValue }).data[1];
  // prettier-ignore
  expect([heard([[0], [10]]), heard([[[0], [10]], [[0], [100]]])]).toEqual([22, 112]);
});

test('normalize takes a mask for each head out of that head’s degrees', () => {
  const g = graph({ size: 1, source: [0, 0], target: [0, 0] });
  // prettier-ignore
  const options = { value: [[4, 4]], normalize: 'symmetric', mask: [[1, 1], [1, 0]] };
  expect(propagate(g, 'max', options).toArray()).toEqual([[expect.closeTo(2, 12), 4]]);
  expect(() => propagate(g, 'max', { ...options, weights: [1, 1] })).toThrow(
    /mask for each head needs weights/,
  );
});

/** The most memory in use during a call, beyond what was before. */
function peakOf(run) {
  const before = info().memory.used;
  let peak = 0;
  run({ onProgress: () => (peak = max(peak, info().memory.used - before)) });
  return peak;
}

test('propagate keeps nothing for each edge', () => {
  const count = 2_000_000;
  const g = graph({ size: 2, source: new Int32Array(count), target: new Int32Array(count) });
  const weights = upload(new Float32Array(count).fill(1));
  const options = {
    value: [1, 2],
    receiverValue: [3, 4],
    activation: 'relu',
    weights,
    normalize: 'symmetric',
  };
  expect(propagate(g, 'sum', options).data[0]).toBeCloseTo(4, 9);
  expect(peakOf((control) => propagate(g, 'sum', { ...options, ...control }))).toBeLessThan(count);
  for (const handle of [g, weights]) handle.dispose();
});

test('a value that many edge sets share is copied in once', () => {
  const edgeSet = Array.from({ length: 200 }, (_, i) => `e${i}`);
  const edgeSets = Object.fromEntries(
    edgeSet.map((name) => [name, { from: 'n', to: 'n', source: [0], target: [1] }]),
  );
  const x = new Float32Array(100_000).fill(1);
  const g = graph({ nodeSets: { n: { size: x.length } }, edgeSets });
  const options = { edgeSet, value: edgeSet.map(() => x) };
  expect(propagate(g, 'sum', options).data[1]).toBe(200);
  expect(peakOf((control) => propagate(g, 'sum', { ...options, ...control }))).toBeLessThan(
    10 * x.byteLength,
  );
});

const bipartite = graph({
  nodeSets: { a: { size: 2 }, b: { size: 1 } },
  edgeSets: { e: { from: 'a', to: 'b', source: [0], target: [0] } },
});

describe.each([
  ['messages', (options) => messages(bipartite, options)],
  ['propagate', (options) => propagate(bipartite, 'sum', options)],
])('%s refuses', (_, run) => {
  // prettier-ignore
  test.each([
    [{ normalize: 'symmetric' }, TypeError, /normalize needs edges within one node set.*from a to b/],
    [{ normalize: true }, TypeError, /normalize is true, but must be 'symmetric'/],
    [{ receiverValue: [1, 2] }, RangeError, /receiverValue has shape \[2\].*1 items of nodeSets\.b/],
    [{ edgeValue: [[1, 2]] }, RangeError, /edgeValue has shape \[1,2\], but value has rows of shape \[\]/],
    [{ value: tensorOf('complex64', [2], () => 1), activation: 'relu' }, TypeError, /activation needs real values/],
  ])('%j', (options, kind, message) => {
    expect(() => run({ value: [1, 2], ...options })).toThrow(kind);
    expect(() => run({ value: [1, 2], ...options })).toThrow(message);
  });
});
