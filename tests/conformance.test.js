// Calls whose answers come from NumPy, SciPy, PyG, TF-GNN and others; each case names its source.
import { readdirSync, readFileSync } from 'node:fs';
import { failureOf, mismatch } from './support/compare.js';
import { ENTRIES, withHandles } from './support/entries.js';
import { partsOf, tensorOf } from './support/tensors.js';

const FOLDER = new URL('conformance/', import.meta.url);
/** JSON has no way to write these numbers, so the files hold them as strings. */
const NON_FINITE = new Set(['NaN', 'Infinity', '-Infinity']);

const FILES = readdirSync(FOLDER)
  .filter((name) => name.endsWith('.json'))
  .map((name) => [
    name,
    JSON.parse(readFileSync(new URL(name, FOLDER), 'utf8'), (_, value) =>
      NON_FINITE.has(value) ? Number(value) : value,
    ),
  ]);

const isTensor = (node) => 'dtype' in node && 'data' in node;

/** Turns the JSON of an argument into the tensors and graphs that it describes. */
async function revive(node, makeGraph) {
  if (typeof node !== 'object' || node === null) return node;
  if (isTensor(node)) {
    // The data keeps its own length, which some cases get wrong on purpose.
    const { data } = tensorOf(node.dtype, [node.data.length / partsOf(node.dtype)], (i) => node.data[i]);
    return { ...node, data };
  }
  const revived = Array.isArray(node) ? [] : {};
  for (const [key, child] of Object.entries(node)) revived[key] = await revive(child, makeGraph);
  return 'graph' in node ? makeGraph(revived.graph) : revived;
}

function withTolerance(node, rtol, atol) {
  if (isTensor(node)) return { ...node, tolerance: node.data.map((value) => atol + rtol * Math.abs(value)) };
  const entries = Object.entries(node).map(([key, child]) => [key, withTolerance(child, rtol, atol)]);
  return Object.assign(Array.isArray(node) ? [] : {}, Object.fromEntries(entries));
}

describe.each(ENTRIES)('%s', (_, library) => {
  const run = ({ call, args }) =>
    withHandles(async (hold) =>
      library[call](...(await revive(args, async (spec) => hold(await library.graph(spec))))),
    );

  describe.each(FILES)('%s', (_, cases) => {
    for (const each of cases) {
      const { id, throws, rtol = 0, atol = 0 } = each;
      if (throws) {
        test(`${id} is a ${throws}`, async () => {
          expect((await failureOf(() => run(each)))?.name).toBe(throws);
        });
      } else {
        test(id, async () => {
          expect(mismatch(await run(each), withTolerance(each.expect, rtol, atol))).toBeUndefined();
        });
      }
    }
  });
});
