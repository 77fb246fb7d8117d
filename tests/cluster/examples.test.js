import { example, near, node } from '../support/examples.js';

test('kmeans.js', async () => {
  const { centroids, labels, inertia } = await example('kmeans.js');
  const [a, b, c] = [
    [0.8, 1],
    [9, 1],
    [5, 9],
  ];
  expect([...labels.data].map((label) => centroids.toArray()[label])).toEqual(
    near([a, a, a, a, a, b, b, b, c, c]),
  );
  expect(inertia).toBeCloseTo(18.8);
});

test('digits.js classifies, clusters and compares the digits, and agrees with a plain loop', async () => {
  const printed = await node('examples/digits.js');
  const row = (title) => new RegExp(`^  ${title}  +(.+)$`, 'm').exec(printed)[1].split(/ +/).map(parseFloat);

  expect(row('overall')).toEqual([95.1]);
  expect(printed).toMatch(/1 thread .* same neighbours/);
  expect(row('images').reduce((a, b) => a + b)).toBe(10000);
  expect(row('purity')[0]).toBeGreaterThan(50);
  expect(row('mean').slice(0, 2)).toEqual([45.1, 20]);
  expect(row('variance').slice(0, 2)).toEqual([4090.1, 1881.1]);
  expect(row('4')).toEqual([0.69, 1.34, 0.47, 0.55, 0, 0.34, 0.49, 0.41, 0.33, 0.16]);
});
