// A sum, mean or extreme that is computed alone takes loops of its own, at every width and length.
import { graph, propagate, reduce, scatter, segment, upload } from 'segdist/sync';
import { mismatch } from '../support/compare.js';
import { withHandles } from '../support/entries.js';
import { forSeeds } from '../support/property.js';
import { createRandom, filled } from '../support/random.js';
import * as reference from '../support/reference.js';
import { randomOffsets } from '../support/samples.js';
import { FLOATS, tensorOf } from '../support/tensors.js';

const SINGLE_FIELD = ['sum', 'mean', 'max', 'min'];
const SPECIAL = [NaN, Infinity, -Infinity, 0, -0];
const LARGEST = { float32: 3e38, float64: 1.7e308 };

/** Values that often tie, and are now and then special or large enough for a sum of two to overflow. */
function drawValues(random, dtype, shape) {
  const rarity = random.pick([0, 0.01, 0.3]);
  const rare = random.pick([SPECIAL, [LARGEST[dtype]], [-Infinity]]);
  return tensorOf(dtype, shape, () => (random.chance(rarity) ? random.pick(rare) : random.int(-8, 8) / 4));
}

describe.each(FLOATS.flatMap((dtype) => SINGLE_FIELD.map((op) => [op, dtype])))('%s of %s', (op, dtype) => {
  test('is right for segments of every width', () => {
    const random = createRandom(1);
    for (let width = 1; width <= 110; width++) {
      const longest = random.pick([3, 20, 140]);
      const x = drawValues(random, dtype, [2 * longest, width]);
      const offsets = randomOffsets(random, 2 * longest, longest);
      const options = random.pick([{}, { empty: 7 }]);
      const expected = reference.segment(x, offsets, op, options);
      expect(mismatch(segment(x, offsets, op, options), expected)).toBeUndefined();
    }
  });

  test('is right along a last axis of every short length', () =>
    withHandles((hold) => {
      const random = createRandom(2);
      for (let length = 2; length <= 66; length++) {
        const x = drawValues(random, dtype, [random.pick([1, 3, 7, 8, 9, 150]), length]);
        const expected = reference.reduce(x, op, { axis: 1 });
        for (const input of [x, hold(upload(x))]) {
          expect(mismatch(reduce(input, op, { axis: 1 }), expected)).toBeUndefined();
        }
      }
    }));

  test('is right by id for one column of long groups, with an empty one and ignored rows', () =>
    forSeeds(10, (random) => {
      const x = drawValues(random, dtype, [3001]);
      const ids = filled(Int32Array, 3001, () =>
        random.chance(0.01) ? random.pick([-1, 3]) : random.int(0, 1),
      );
      ids.forEach((id, i) => id === 3 && (x.data[i] = op === 'min' ? Infinity : -Infinity));
      const options = { size: 4, ignoreIndex: -1 };
      expect(mismatch(scatter(x, ids, op, options), reference.scatter(x, ids, op, options))).toBeUndefined();
    }));

  test.each(['median', 'quantile'])('keeps to its own columns beside a %s', (other) => {
    const random = createRandom(3);
    const options = other === 'quantile' ? { q: 0.3 } : {};
    for (const width of [1, 2, 4, 16, 70]) {
      for (const [shape, axis] of [
        [[40, width], 0],
        [[2, 40, width], 1],
      ]) {
        const x = tensorOf(dtype, shape, () => random.int(-8, 8));
        const offsets = randomOffsets(random, 40, 6);
        const ids = filled(Int32Array, 40, () => random.int(0, 8));
        for (const list of [`${op}|${other}`, `${other}|${op}`]) {
          const along = { ...options, axis };
          expect(
            mismatch(segment(x, offsets, list, along), reference.segment(x, offsets, list, along)),
          ).toBeUndefined();
          const sized = { ...along, size: 9 };
          expect(
            mismatch(scatter(x, ids, list, sized), reference.scatter(x, ids, list, sized)),
          ).toBeUndefined();
        }
      }
    }
  });

  test('is right for weighted messages, before and after unweighted ones', () =>
    forSeeds(25, (random) =>
      withHandles((hold) => {
        const [size, edges] = [9, 40];
        const value = tensorOf(dtype, [size, random.int(1, 60)], () => random.int(-8, 8) / 4);
        const [source, target] = [0, 1].map(() => filled(Int32Array, edges, () => random.int(0, size - 2)));
        const weights = tensorOf(dtype, [edges], () => random.int(-4, 4) / 2);
        const g = hold(graph({ size, source, target }));
        const messages = reference.gather(value, source);
        for (const weighs of [false, true, false]) {
          const sent = weighs ? reference.weighMessages(messages, weights) : messages;
          const result = propagate(g, op, weighs ? { value, weights } : { value });
          expect(mismatch(result, reference.scatter(sent, target, op, { size }))).toBeUndefined();
        }
      }),
    ));
});

describe.each(FLOATS)('a spread of %s', (dtype) => {
  /** Each makes a row, as a function of the column. */
  const ROWS = [
    (random) => () => random.normal(),
    (random) => () => 1e4 + random.normal(),
    (random) => (i) => (i ? random.normal() : 1e5),
    () => () => 0.1,
    (random) => () => random.normal() * (dtype === 'float32' ? 1e-25 : 1e-170),
    (random) => () => random.normal() * (LARGEST[dtype] / 8),
    (random) => () => (random.chance(0.1) ? random.pick(SPECIAL) : 1),
  ];

  test.each(['var', 'std'])('keeps the bound of %s along a last axis of every short length', (op) => {
    const random = createRandom(4);
    for (let length = 1; length <= 58; length++) {
      const kinds = ROWS.slice(0, random.int(4, ROWS.length));
      const rows = filled(Array, random.pick([1, 7, 8, 9, 50]), () => random.pick(kinds)(random));
      const x = tensorOf(dtype, [rows.length, length], (i) => rows[(i / length) | 0](i % length));
      const options = { axis: 1, correction: random.int(0, 1) };
      expect(mismatch(reduce(x, op, options), reference.reduce(x, op, options))).toBeUndefined();
    }
  });
});

test('a product keeps to its own columns beside a median', () => {
  const x = tensorOf('float64', [2, 600, 1], (i) => 1 + (i % 5));
  const [ids, options] = [filled(Int32Array, 600, (i) => i % 300), { axis: 1, size: 300 }];
  for (const list of ['prod|median', 'sum|median']) {
    expect(
      mismatch(scatter(x, ids, list, options), reference.scatter(x, ids, list, options)),
    ).toBeUndefined();
  }
});

test.each([4097, 8193, 20001])('rows of %i columns are streamed in parts', (width) => {
  for (const dtype of [...FLOATS, 'int16']) {
    const x = tensorOf(dtype, [11, width], (i) => i % 13);
    const ops = ['mean', 'var', 'argmax'];
    expect(mismatch(reduce(x, ops, { axis: 0 }), reference.reduce(x, ops, { axis: 0 }))).toBeUndefined();
  }
});
