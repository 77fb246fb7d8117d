// Random graphs with several edge sets that meet at one node set, and the messages along them.
import { graph } from 'segdist/sync';
import { activate, BOUNDS, expectedOf } from '../layers/reference.js';
import { maybeResident } from '../support/entries.js';
import { filled } from '../support/random.js';
import { total } from '../support/reducers.js';
import * as reference from '../support/reference.js';
import * as samples from '../support/samples.js';
import { numbersOf, partsOf, realOf, sizeOf } from '../support/tensors.js';

const { abs, floor, sqrt } = Math;

/** Edges go to the node set `own`, from it or, unless `homogeneous`, from `other`. */
export function randomScene(random, mostEdges, hold, homogeneous) {
  const sizes = { own: 1 + samples.randomCount(random, mostEdges >> 2), other: random.int(1, 9) };
  const to = random.pick(['source', 'target']);
  const listed = random.chance(0.5);
  const sets = filled(Array, listed ? random.int(1, 3) : 1, () => {
    const from = homogeneous ? 'own' : random.pick(['own', 'other']);
    const count = samples.randomCount(random, mostEdges);
    const [senders, receivers] = [from, 'own'].map((nodes) => samples.randomIds(random, count, sizes[nodes]));
    return { from, count, senders, receivers };
  });
  const specOf = ({ from, senders, receivers }) =>
    to === 'target'
      ? { from, to: 'own', source: senders, target: receivers }
      : { from: 'own', to: from, source: receivers, target: senders };
  const nodeSets = { own: { size: sizes.own }, other: { size: sizes.other } };
  const g = hold(graph({ nodeSets, edgeSets: Object.fromEntries(sets.map((set, i) => [i, specOf(set)])) }));
  const unlist = (list) => (listed ? list : list[0]);
  return {
    g,
    sets,
    sizes,
    listed,
    unlist,
    receivers: Int32Array.from(sets.flatMap(({ receivers }) => [...receivers])),
    options: { to, edgeSet: unlist(sets.map((_, i) => `${i}`)) },
    /** An option from a tensor for each set, some of them resident. */
    supply(tensors) {
      if (!tensors) return undefined;
      const inputs = new Map(tensors.map((x) => [x, maybeResident(random, hold, x)]));
      return unlist(tensors.map((x) => inputs.get(x)));
    },
  };
}

/** For each set, a tensor from `draw(rows)` with a row for each sender. Sets with the same senders may share one. */
export function nodeValues(random, { sets, sizes }, draw, nodesOf = ({ from }) => from) {
  const shared = {};
  return sets
    .map(nodesOf)
    .map((nodes) => (random.chance(0.5) ? (shared[nodes] ??= draw(sizes[nodes])) : draw(sizes[nodes])));
}

/** The weight of each edge and head, with the sets end to end. */
function weightsOf({ sets, sizes, receivers }, { weights, normalize, kept = () => true }, heads) {
  const given = weights
    ? reference.concatenate(weights).data
    : new Float64Array(receivers.length * heads).fill(1);
  if (!normalize) return given;
  const incoming = filled(Array, sizes.own * heads, () => []);
  const cell = (ids, i) => ids[floor(i / heads)] * heads + (i % heads);
  given.forEach((weight, i) => kept(i) && incoming[cell(receivers, i)].push(weight));
  const roots = incoming.map((list) => sqrt(total(list)));
  const senders = sets.flatMap((set) => [...set.senders]);
  return given.map((weight, i) => {
    const product = roots[cell(senders, i)] * roots[cell(receivers, i)];
    return product === 0 ? 0 : weight / product;
  });
}

/** The messages of all the sets, end to end. Each term of `message` has a tensor for each set. */
export function expectedMessages(scene, message) {
  const { value, receiverValue, edgeValue, weights, heads = weights?.[0].shape[1] ?? 1 } = message;
  const gathered = (tensors, end) => tensors?.map((x, i) => reference.gather(x, scene.sets[i][end]));
  const terms = [gathered(value, 'senders'), gathered(receiverValue, 'receivers'), edgeValue]
    .filter(Boolean)
    .map(reference.concatenate);
  const { dtype: common } = reference.concatenate(terms);
  const [{ shape }] = terms;
  const [real, parts] = [realOf(common), partsOf(common)];
  const factors = weightsOf(scene, message, heads);
  const perHead = (sizeOf(shape.slice(1)) * parts) / heads;
  const numbers = terms.map(({ data }) => numbersOf({ data, dtype: 'float64' }));
  const expected = expectedOf(real, [sizeOf(shape), parts], (i) => {
    const addends = numbers.map((data) => data[i]);
    const [y, error] = activate(
      total(addends),
      2 * BOUNDS[real].rounding * total(addends, abs),
      real,
      message,
    );
    const weight = factors[floor(i / perHead)];
    const relative = 2 * BOUNDS[real].rounding + (message.normalize ? 1e-13 : 0);
    return [weight * y, abs(weight) * (error + relative * abs(y))];
  });
  return { ...expected, shape, dtype: parts === 2 ? common : real };
}

/** Rows of the messages, as the verb gives them: a tensor for each set. */
export function bySet({ sets, unlist }, { data, tolerance, shape, dtype }) {
  const width = sizeOf(shape.slice(1)) * partsOf(dtype);
  let end = 0;
  return unlist(
    sets.map(({ count }) => {
      const range = [end, (end += count * width)];
      return {
        dtype,
        shape: shape.with(0, count),
        data: data.subarray(...range),
        tolerance: tolerance.subarray(...range),
      };
    }),
  );
}
