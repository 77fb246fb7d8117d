import { expect, test } from '@jest/globals';
import { accumulate, accumulator } from 'segdist/sync';
import { openInPython } from './safetensors.js';

test("the safetensors library opens an accumulator's file", () => {
  const keys = Array.from({ length: 1500 }, (_, i) => `日本\ud800${i}`);
  const totals = accumulator('max');
  accumulate(
    totals,
    keys.map((_, i) => [i, 0.5]),
    { keys },
  );
  const { metadata, tensors, lists } = openInPython(totals.save(), { lists: ['keys.0'] });
  totals.dispose();
  expect(metadata).toMatchObject({ format: 'segdist.Accumulator', version: '1', reducers: '["max"]' });
  expect(lists['keys.0']).toEqual(keys);
  expect(tensors.summaries).toMatchObject({ dtype: 'float64', shape: [1500, 2, expect.any(Number)] });
  expect(tensors.summaries.values[1499][0]).toContain(1499);
});
