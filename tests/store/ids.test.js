// Ids and indices, and changes that are refused.
import { vectorFromArray } from 'apache-arrow';
import { cdist, knn, knnGraph, pairedDistances, pdist, pointSet, radius, tensor, upload } from 'segdist/sync';

let set;
beforeEach(() => (set = pointSet([[0], [10], [20], [35]], { ids: ['a', 7, '7', 'd'] })));
afterEach(() => set.dispose());

const contents = () => [set.ids(), set.get(set.ids()).toArray(), set.nextIndex];

test('a number and a string are different ids, and a bigint is its number', () => {
  expect(set.get([7, '7', 7n]).toArray()).toEqual([[10], [20], [10]]);
  expect([set.has(7), set.has('a'), set.has(0)]).toEqual([true, true, false]);
});

test.each([
  ['a BigInt64Array', () => BigInt64Array.of(2n, 0n)],
  ['a float16 Tensor', () => tensor([2, 0], { dtype: 'float16' })],
  ['data and a shape', () => ({ data: Int32Array.of(2, 0), shape: [2, 1] })],
  ['a Resident', () => upload([2, 0])],
  ['an Arrow Vector', () => vectorFromArray([2n, 0n])],
  ['an Arrow Data', () => vectorFromArray([2n, 0n]).data[0]],
])('ids and only may be %s', (_, make) => {
  const ids = make();
  const named = pointSet([[5], [6]], { ids });
  expect(named.ids()).toEqual([2, 0]);
  expect(knn([1], [[0], [1], [3]], 3, { only: ids }).indices.toArray()).toEqual([0, 2, -1]);
  named.dispose();
  ids.dispose?.();
});

test('an index is kept by upsert, and never given again', () => {
  set.upsert([[1], [2]], ['new', 'a']);
  set.remove(['new', 7]);
  expect(set.add([3], 7)).toBe(5);
  const { indices, ids } = knn([0], set, 5);
  expect(indices.toArray()).toEqual([0, 5, 2, 3, -1]);
  expect(ids).toEqual(['a', 7, '7', 'd', null]);
});

test('the points present come in order of index, and graphs name them by it', () => {
  set.remove('a');
  expect(cdist([0], set).toArray()).toEqual([10, 20, 35]);
  expect(cdist(set, [0]).toArray()).toEqual([10, 20, 35]);
  expect(pairedDistances(set, [[0], [1], [2]]).toArray()).toEqual([10, 19, 33]);
  expect(pdist(set).toArray()).toEqual([10, 25, 15]);
  expect(knn(set, [[9], [30]], 1).indices.toArray()).toEqual([[0], [1], [1]]);
  expect(radius(set, set, [0, 10, 0]).ids).toEqual([7, '7', 7, 'd']);
  const edges = (options) =>
    Object.values(knnGraph(set, 1, options)).map((tensor) => tensor.toArray().join());
  expect(edges({})).toEqual(['2,1,2', '1,2,3', '10,10,15']);
  expect(edges({ loop: true })).toEqual(['1,2,3', '1,2,3', '0,0,0']);
  expect(edges({ batch: [5, 5, 6, 5] })).toEqual(['3,1', '1,3', '25,25']);
});

test('a mask has a flag for each index, of removed points too', () => {
  set.remove(7);
  expect(knn([0], set, 1, { mask: [0, 1, 0, 1] }).ids).toEqual(['d']);
  expect(() => knn([0], set, 1, { mask: [1, 1, 1] })).toThrow(/length 3.* 4 .*nextIndex/);
});

test.each([
  [() => set.add([[1], [2]], ['x', 'a']), RangeError, "ids[1] is 'a', which is present"],
  [() => set.add([[1], [2]], ['x', 'x']), RangeError, "ids[1] is 'x', which is repeated"],
  [() => set.upsert([[1], [2]], ['a', 'a']), RangeError, "ids[1] is 'a', which is repeated"],
  [() => set.add([[1], [2]], 'x'), RangeError, 'ids has length 1, but must have one for each of the 2 rows'],
  [() => set.add([1]), TypeError, 'has ids, so new rows need them too'],
  [() => set.upsert([1]), TypeError, 'ids is missing'],
  [() => set.upsert([1, 2], 'a'), RangeError, 'width 2'],
  [() => set.upsert(BigInt64Array.of(2n ** 60n), 'a'), RangeError, '2^53'],
  [() => set.add([1], 2 ** 53), RangeError, 'a string or a safe integer'],
  [() => set.remove(['a', null]), TypeError, 'ids[1] is null'],
  [() => set.get(['a', 'z']), RangeError, "ids[1] is 'z', which is not present"],
  [() => set.remove(vectorFromArray(['a']).data[0]), TypeError, 'pass makeVector(data)'],
  [() => set.has(['a']), TypeError, 'id is an Array'],
  [() => JSON.stringify(set), TypeError, 'save()'],
])('refusal %# names its cause, and changes nothing', (change, { name }, message) => {
  const before = contents();
  expect(change).toThrow(expect.objectContaining({ name, message: expect.stringContaining(message) }));
  expect(contents()).toEqual(before);
});

test('without given ids, the indices are the ids, and no other can be given', () => {
  const plain = pointSet([[0], [1], [2]]);
  plain.remove(1);
  plain.upsert([9], 0);
  expect([plain.ids(), plain.get([2, 0]).toArray()]).toEqual([
    [0, 2],
    [[2], [9]],
  ]);
  expect(() => plain.add([3], 'a')).toThrow('began without ids');
  expect(() => plain.upsert([3], 1)).toThrow('began without ids');
  plain.dispose();
});

test('a refused first change decides nothing', () => {
  const empty = pointSet([], { metric: 'hellinger' });
  expect(() => empty.add(Float32Array.of(1, -1), 'a')).toThrow('-1');
  expect(() => empty.add([[1], [2]], ['a', 'a'])).toThrow("ids[1] is 'a', which is repeated");
  expect(empty.add([1, 2, 3])).toBe(0);
  expect([empty.dim, empty.storage, empty.ids()]).toEqual([3, 'float64', [0]]);
  empty.dispose();
});
