// Great-circle distances: degrees, units, close places, and the mistakes that are refused.
import { cdist, knn, pairedDistances, pdist, pointSet, radius, radiusGraph } from 'segdist/sync';
import { checkCdist } from '../support/distances.js';
import { checkKnn } from '../support/neighbours.js';
import { createRandom, filled } from '../support/random.js';
import { matrixOf } from '../support/rows.js';
import { verbsWith } from './support/kernels.js';

const metric = 'haversine';
const IN_KM = { degrees: 'lat,lng', unit: 'km' };
const LONDON = [51.5074, -0.1278];
const PARIS = [48.8566, 2.3522];
const SYDNEY = [-33.8688, 151.2093];

/** Places within `spread` degrees of a centre or of its antipode, as the options have them. */
function placesAround(random, [latitude, longitude], spread, { degrees }, dtype) {
  const rows = filled(Array, 21, () => {
    const near = [latitude + spread * random.uniform(-1, 1), longitude + spread * random.uniform(-1, 1)];
    near[0] = Math.max(-90, Math.min(90, near[0]));
    const place = random.chance(0.1) ? [-near[0], near[1] - Math.sign(near[1]) * 180] : near;
    if (!degrees) return place.map((angle) => (angle * Math.PI) / 180);
    return degrees === 'lng,lat' ? place.reverse() : place;
  });
  return matrixOf(rows, dtype);
}

describe.each(['float32', 'float64'])('in %s', (dtype) => {
  test.each([{}, { unit: 'mi' }, { degrees: 'lng,lat' }, IN_KM, { degrees: 'lng,lat', unit: 'm' }])(
    'places from a millimetre to half the globe apart keep the bound with %j',
    (options) => {
      const random = createRandom(1);
      for (const centre of [LONDON, SYDNEY, [0, 0], [90, 10], [-16, 180]]) {
        for (const spread of [1e-8, 1e-5, 1e-2, 1, 100]) {
          const [x, y] = [0, 1].map(() => placesAround(random, centre, spread, options, dtype));
          const problem = { metric, dtype, x, y, options, random };
          checkCdist(problem, { verbs: verbsWith('DIRECT_TILES') });
          checkCdist(problem, { verbs: verbsWith('SPHERE_PAIRS') });
          checkKnn(problem, { k: 3 });
        }
      }
    },
  );

  test.each([
    ['a pole', [90, -170], [90, 33]],
    ['the date line', [12, 180], [12, -180]],
    ['a longitude that has gone round', [12, 10], [12, 10 + 360 * 4096]],
  ])('%s is one place however it is written', (_, a, b) => {
    expect(pdist(matrixOf([a, b, a], dtype), metric, IN_KM).toArray()).toEqual([0, 0, 0]);
    expect(pairedDistances(matrixOf([a], dtype), matrixOf([b], dtype), metric, IN_KM).toArray()).toEqual([0]);
  });
});

test('each unit is a length on a sphere of radius 6371.0088 km', () => {
  const quarter = (unit) => cdist([0, 0], [90, 0], metric, { degrees: 'lat,lng', unit }).toArray();
  expect(quarter(undefined)).toBeCloseTo(Math.PI / 2, 14);
  expect(quarter('km')).toBeCloseTo(10007.557221, 5);
  expect(quarter('m')).toBeCloseTo(10007557.221, 2);
  expect(quarter('mi')).toBeCloseTo(6218.407762, 4);
});

test('a radius is in the unit, and may then be any length', () => {
  const within = (r) => radius(LONDON, [SYDNEY, PARIS], r, { metric, ...IN_KM }).indices.toArray();
  expect([343, 344, 1e6].map(within)).toEqual([[], [1], [1, 0]]);
});

test('a PointSet keeps its degrees and unit, which a call may repeat but not change', () => {
  const set = pointSet([PARIS], { metric, ...IN_KM });
  expect(cdist(LONDON, set).toArray()[0]).toBeCloseTo(343.56, 2);
  expect(knn(LONDON, set, 1, IN_KM).distances.toArray()[0]).toBeCloseTo(343.56, 2);
  expect(() => knn(LONDON, set, 1, { unit: 'm' })).toThrow(/unit differs/);
  expect(() => knn(LONDON, set, 1, { degrees: 'lng,lat' })).toThrow(/degrees differs/);
  expect(() => set.add([151.2, -33.9])).toThrow(/rows\[0\] is 151.2.*±90/);
  set.dispose();
});

test.each([
  [{}, [1.29, 103.85], RangeError, /y\[1\]\[1\] is 103.85, but a longitude lies within ±2π.*set degrees/],
  [{ unit: 'km' }, [0, -6.3], RangeError, /y\[1\]\[1\] is -6.3, but a longitude/],
  [{}, [51.5, 0], RangeError, /y\[1\]\[0\] is 51.5, but a latitude lies within ±π\/2.*set degrees/],
  [{ degrees: 'lat,lng' }, [151.2, -33.9], RangeError, /y\[1\]\[0\] is 151.2.*±90.*'lng,lat'/],
  [{ degrees: 'lng,lat' }, [0, -90.001], RangeError, /y\[1\]\[1\] is -90.001.*±90.*'lat,lng'/],
  [{ degrees: true }, [0, 0], TypeError, /degrees is true, but must be 'lng,lat' or 'lat,lng'/],
  [{ unit: 'ft' }, [0, 0], TypeError, /unit is 'ft', but must be 'km', 'm' or 'mi'/],
])('%j and the row %j are refused', (options, row, type, message) => {
  const measure = () => cdist([0, 0], [[0, 0], row, [0, 0]], metric, options);
  expect(measure).toThrow(type);
  expect(measure).toThrow(message);
});

test('the limits themselves are taken, also as float32 rounds them', () => {
  const corner = Float32Array.of(Math.PI / 2, -2 * Math.PI);
  expect(cdist(corner, corner, metric).toArray()).toBe(0);
  for (const r of [Math.PI, Math.fround(Math.PI), Infinity]) {
    expect(radius([0, 0], [[0, Math.PI]], r, { metric }).indices.toArray()).toEqual([0]);
  }
});

test('a longitude that is not finite gives NaN', () => {
  for (const options of [{}, IN_KM]) {
    const rows = [NaN, Infinity].map((longitude) => [0, longitude]);
    expect(cdist([0, 0], rows, metric, options).toArray()).toEqual([NaN, NaN]);
  }
});

test('without a unit, a radius above π is refused', () => {
  const hint = /r(\[0\])? is 50, but haversine measures angles.*set unit/;
  expect(() => radius([0, 0], [[0, 1]], 50, { metric })).toThrow(hint);
  expect(() => radius([[0, 0]], [[0, 1]], [50], { metric })).toThrow(hint);
  expect(() => radiusGraph([[0, 1]], 50, { metric, degrees: 'lat,lng' })).toThrow(hint);
});

test('other metrics take neither option', () => {
  expect(() => cdist([0, 0], [0, 0], 'euclidean', { unit: 'km' })).toThrow(
    /unit is not an option of euclidean/,
  );
  expect(() => pdist([[0, 0]], 'cosine', { degrees: 'lat,lng' })).toThrow(
    /degrees is not an option of cosine/,
  );
});
