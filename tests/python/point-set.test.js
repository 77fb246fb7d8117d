// The safetensors library opens a saved PointSet.
import { Buffer } from 'node:buffer';
import { pointSet } from 'segdist/sync';
import { openInPython } from './safetensors.js';

test.each(['float64', 'float32', 'float16', 'int8'])('%s rows open in NumPy', (storage) => {
  const set = pointSet(
    [
      [9, 9],
      [0.1, -3],
      [5, 6],
    ],
    { metric: 'cosine', storage, ids: ['gone', 'é😀', 7] },
  );
  set.remove('gone');
  const { metadata, tensors, lists } = openInPython(Buffer.concat([...set.save()]), { lists: ['ids'] });
  const scales = tensors.scales?.values ?? [1, 1];
  expect(tensors.rows.values.flat().map((value, i) => value * scales[i >> 1])).toEqual([
    ...set.get(set.ids()).data,
  ]);
  expect(tensors.rows).toMatchObject({ dtype: expect.stringContaining(storage), shape: [2, 2] });
  expect([lists.ids, tensors.indices.values, JSON.parse(metadata.metric)]).toEqual([
    ['é😀', 7],
    [1, 2],
    'cosine',
  ]);
  set.dispose();
});
