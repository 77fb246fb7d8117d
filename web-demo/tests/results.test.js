// The code that Places and Table show, run in Node on all of the data, against plain loops.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { dbscan } from '../src/places/dbscan.js';
import { nearby, prepare } from '../src/places/nearby.js';
import { groupBy, open } from '../src/table/group-by.js';
import { citiesFrom, plainDbscan, world } from './reference/places.js';
import { plainGroupBy } from './reference/table.js';

const lngLat = Float64Array.from(world.coordinates);
const cities = await prepare(lngLat);

/**
 * @param {number} actual
 * @param {number} expected
 */
function assertClose(actual, expected) {
  assert.ok(Math.abs(actual - expected) <= 1e-6 * Math.max(1, Math.abs(expected)), `${actual}, ${expected}`);
}

test('the cities near a place are right in a crowd, at sea, on the date line and at a pole', async () => {
  for (const place of [
    [8, 48],
    [-30, 0],
    [180, -17],
    [0, 90],
  ]) {
    const { nearest, within } = await nearby(cities, place, 500);
    const expected = citiesFrom(place);
    nearest.distances.data.forEach((km, rank) => assertClose(km, expected[rank].km));
    assert.equal(within.indices.data.length, expected.filter(({ km }) => km <= 500).length);
  }
});

for (const km of [2, 15, 40]) {
  test(`DBSCAN at ${km} km puts each city where a flood fill may`, async () => {
    const labels = await dbscan(cities, lngLat, km, {});
    const expected = plainDbscan(km);
    labels.forEach((label, city) => {
      if (label === expected.labels[city]) return;
      // A border city may join the cluster of any core city within reach.
      const cores = expected.around[city].filter((other) => expected.isCore[other]);
      assert.ok(!expected.isCore[city] && cores.some((core) => expected.labels[core] === label), `${city}`);
    });
  });
}

for (const names of [['month'], ['weekday', 'hour'], ['origin', 'destination']]) {
  test(`every group by ${names.join(' and ')} has a plain loop's statistics`, async () => {
    const flights = open(gunzipSync(readFileSync(new URL('../dist/flights.bin', import.meta.url))));
    const { keys, stats } = await groupBy(flights, names);
    const expected = plainGroupBy(names);
    assert.equal(stats.count.data.length, expected.size);
    stats.count.data.forEach((count, i) => {
      const group = expected.get(String(names.map((name) => keys[name][i])));
      assert.equal(count, group?.count);
      for (const name of /** @type {const} */ (['mean', 'median', 'std'])) {
        assertClose(stats[name].data[i], Number(group?.[name]));
      }
    });
  });
}
