// Random calls of the graph verbs, in the form of cases.js, on graphs that are built whole or merged.
import { graph, mergeGraphs } from 'segdist/sync';
import { maybeResident } from './entries.js';
import { filled } from './random.js';
import { total } from './reducers.js';
import * as reference from './reference.js';
import * as samples from './samples.js';
import { partsOf, sizeOf, tensorOf } from './tensors.js';

const { ceil, max } = Math;
const NODE_SETS = ['users', 'items'];
/** Every edge set ends at `items`, and two start at `users`. */
const SOURCES = { views: 'users', buys: 'users', links: 'items' };
const EDGE_SETS = Object.keys(SOURCES);

const mapValues = (keys, value) => Object.fromEntries(keys.map((key) => [key, value(key)]));
const startsOf = (sizes) => sizes.map((_, i) => total(sizes.slice(0, i)));
const joinIds = (lists) =>
  reference.concatenate(lists.map((data) => ({ data, shape: [data.length], dtype: 'int32' }))).data;

/** Its size in each set, and its edges, with node ids that count from 0. */
function randomComponent(random, most) {
  const sizes = mapValues(NODE_SETS, () => samples.randomCount(random, random.pick([3, most >> 4, most])));
  const edges = mapValues(EDGE_SETS, (name) => {
    const [sources, targets] = [sizes[SOURCES[name]], sizes.items];
    sizes[name] = sources && targets && samples.randomCount(random, most);
    return {
      source: samples.randomIds(random, sizes[name], sources),
      target: samples.randomIds(random, sizes[name], targets),
    };
  });
  return { sizes: { ...sizes, context: 1 }, edges };
}

/** The description that `graph` takes. `featuresOf(set)` gives the features of each. */
function describe(components, featuresOf = () => ({})) {
  const sizesOf = (set) => components.map(({ sizes }) => sizes[set]);
  const common = (set) => ({ sizes: sizesOf(set), features: featuresOf(set) });
  const endOf = (set, end, nodes) => {
    const starts = startsOf(sizesOf(nodes));
    return joinIds(components.map(({ edges }, i) => edges[set][end].map((id) => id + starts[i])));
  };
  return {
    nodeSets: mapValues(NODE_SETS, common),
    edgeSets: mapValues(EDGE_SETS, (set) => ({
      ...common(set),
      from: SOURCES[set],
      to: 'items',
      source: endOf(set, 'source', SOURCES[set]),
      target: endOf(set, 'target', 'items'),
    })),
    context: { features: featuresOf('context') },
  };
}

function rowsOf({ data, shape, dtype }, first, count) {
  const width = sizeOf(shape.slice(1)) * partsOf(dtype);
  return { data: data.subarray(first * width, (first + count) * width), shape: shape.with(0, count), dtype };
}

/** A graph, some of its sets that meet at `tag`, and the means to give them values. */
function randomScene(random, budget, hold, { tags, dtypeOf = samples.randomDtype, tame }) {
  const width = samples.randomWidth(random, budget / 4);
  const rowShape = random.pick([[width], [width], [2, ceil(width / 2)], width === 1 ? [] : [width]]);
  const count = random.pick([1, 1, 2, 5]);
  const components = filled(Array, count, () =>
    randomComponent(random, ceil(budget / max(1, width) / count / 2)),
  );
  const spec = describe(components);
  const sizesOf = (set) => components.map(({ sizes }) => sizes[set]);
  const tag = random.pick(tags);
  const kind = tag === 'context' && random.chance(0.5) ? 'nodeSet' : 'edgeSet';
  const candidates = kind === 'nodeSet' ? NODE_SETS : tag === 'source' ? ['views', 'buys'] : EDGE_SETS;
  const listed = random.chance(0.6);
  const sets = filled(Array, listed ? random.int(1, 3) : 1, () => random.pick(candidates));
  const dtype = dtypeOf(random);
  const mixes = partsOf(dtype) === 1 && random.chance(0.15);
  const values = {};
  const valueOf = (set) =>
    (values[set] ??= samples.randomValues(
      random,
      mixes ? samples.randomRealDtype(random) : dtype,
      [total(sizesOf(set)), ...rowShape],
      tame,
    ));

  function build(stores) {
    const featuresOf = (first, end) => (set) => {
      if (!stores || !values[set]) return {};
      return {
        h: rowsOf(values[set], total(sizesOf(set).slice(0, first)), total(sizesOf(set).slice(first, end))),
      };
    };
    const part = (first, end) => hold(graph(describe(components.slice(first, end), featuresOf(first, end))));
    if (count === 1 || random.chance(0.5)) return part(0, count);
    const cut = random.int(1, count - 1);
    return hold(mergeGraphs([part(0, cut), part(cut, count)]));
  }

  const receiver = { source: 'users', target: 'items', context: 'context' }[tag];
  const unlist = (list) => (listed ? list : list[0]);
  return {
    dtype,
    rowShape,
    tag,
    sets,
    receiver,
    valueOf,
    unlist,
    size: total(sizesOf(receiver)),
    countOf: (set) => total(sizesOf(set)),
    idsOf: (set, end = tag) =>
      end === 'context'
        ? joinIds(sizesOf(set).map((size, i) => new Int32Array(size).fill(i)))
        : spec.edgeSets[set][end],
    /** The graph, and the options that name the sets and hand over the values of `owners`. */
    supply(owners, wrap = unlist) {
      const given = owners.map(valueOf);
      const stores = random.chance(0.3);
      const input = stores
        ? { feature: 'h' }
        : { value: wrap(given.map((x) => maybeResident(random, hold, x))) };
      return [build(stores), { [kind]: unlist(sets), ...input }];
    },
  };
}

const ALL_TAGS = ['source', 'target', 'context'];

export function pool(random, budget, hold) {
  const scene = randomScene(random, budget, hold, { tags: ALL_TAGS });
  const { sets, size } = scene;
  const [g, supplied] = scene.supply(sets);
  const weighted = random.chance(0.2);
  const { op, options } = samples.randomReduction(random, scene.dtype, {
    weighted,
    joins: scene.rowShape.length > 0,
  });
  const weights = weighted
    ? sets.map((set) => samples.randomWeights(random, [scene.countOf(set)]))
    : undefined;
  const mask = random.chance(0.2)
    ? sets.map((set) => samples.randomMask(random, [scene.countOf(set)]))
    : undefined;
  const factors = (join) => ({ weights: weights && join(weights), mask: mask && join(mask) });
  return {
    verb: 'pool',
    args: [g, scene.tag, op, { ...options, ...supplied, ...factors(scene.unlist) }],
    expected: () =>
      reference.scatter(
        reference.concatenate(sets.map(scene.valueOf)),
        joinIds(sets.map((set) => scene.idsOf(set))),
        op,
        { ...options, size, ...factors(reference.concatenate) },
        reference.POOL,
      ),
  };
}

export function propagate(random, budget, hold) {
  const weighted = random.chance(0.5);
  const scene = randomScene(random, budget, hold, { tags: ['source', 'target'], tame: weighted });
  const { sets, size, tag, rowShape } = scene;
  const sender = tag === 'target' ? 'source' : 'target';
  const senders = sets.map((set) => (sender === 'source' ? SOURCES[set] : 'items'));
  const [g, supplied] = scene.supply(senders);
  const { op, options } = samples.randomReduction(random, scene.dtype, { joins: rowShape.length > 0 });
  const heads = rowShape[0] && random.chance(0.5) ? [rowShape[0]] : [];
  // Powers of two keep each product exact, so that extremes and ties are the same in any precision.
  const weightsOf = (set) =>
    tensorOf(random.pick(['float32', 'float64']), [scene.countOf(set), ...heads], () =>
      random.pick([0, 0.5, 1, 2, -1]),
    );
  const weights = weighted ? sets.map(weightsOf) : undefined;
  const mask = random.chance(0.3)
    ? sets.map((set) => samples.randomMask(random, [scene.countOf(set), ...heads]))
    : undefined;
  const factors = { weights: weights && scene.unlist(weights), mask: mask && scene.unlist(mask) };
  return {
    verb: 'propagate',
    args: [g, op, { ...options, ...supplied, to: tag, ...factors }],
    expected() {
      const sent = reference.concatenate(
        sets.map((set, i) => reference.gather(scene.valueOf(senders[i]), scene.idsOf(set, sender))),
      );
      const messages = weights ? reference.weighMessages(sent, reference.concatenate(weights)) : sent;
      return reference.scatter(messages, joinIds(sets.map((set) => scene.idsOf(set))), op, {
        ...options,
        size,
        mask: mask && reference.concatenate(mask),
      });
    },
  };
}

export function broadcast(random, budget, hold) {
  const scene = randomScene(random, budget, hold, { tags: ALL_TAGS });
  const [g, supplied] = scene.supply([scene.receiver], ([value]) => value);
  return {
    verb: 'broadcast',
    args: [g, scene.tag, supplied],
    expected: () =>
      scene.unlist(
        scene.sets.map((set) => reference.gather(scene.valueOf(scene.receiver), scene.idsOf(set))),
      ),
  };
}

export function graphSoftmax(random, budget, hold) {
  const scene = randomScene(random, budget, hold, { tags: ALL_TAGS, dtypeOf: samples.randomRealDtype });
  const { sets, size } = scene;
  const [g, supplied] = scene.supply(sets);
  return {
    verb: 'graphSoftmax',
    args: [g, scene.tag, supplied],
    expected() {
      const ids = joinIds(sets.map((set) => scene.idsOf(set)));
      const joint = reference.scatterSoftmax(reference.concatenate(sets.map(scene.valueOf)), ids, { size });
      const counts = sets.map(scene.countOf);
      const parts = startsOf(counts).map((first, i) => ({
        ...rowsOf(joint, first, counts[i]),
        tolerance: rowsOf({ ...joint, data: joint.tolerance }, first, counts[i]).data,
      }));
      return scene.unlist(parts);
    },
  };
}
