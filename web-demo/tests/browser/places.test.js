// The Places view, as a visitor uses it.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { whole } from '../../src/page/format.js';
import { citiesFrom, plainDbscan, world } from '../reference/places.js';
import { EMULATED, open, screen, SETUPS } from '../support/setups.js';
import { numbersIn, pointAt, pressOn, ready, shows, toThreeFigures } from '../support/visit.js';

/** @import { Page } from 'playwright-core' */

const FIRST_POSITION = /40\.2° N, 75\.2° W/;
const clusterings = new Map([2, 14, 15].map((km) => [km, plainDbscan(km)]));

/**
 * @param {Page} page
 * @param {number[]} place
 * @param {number} radius
 */
async function assertNearby(page, place, radius) {
  const cities = citiesFrom(place);
  const nearest = cities.slice(0, 5);
  const within = whole(cities.filter(({ km }) => km <= radius).length);
  await shows(page, '#announcement', new RegExp(`${nearest[0].name}, .* Within ${radius} km: ${within}\\.`));
  assert.equal(await page.textContent('#within'), within);
  assert.deepEqual(
    await page.locator('#nearest span').allTextContents(),
    nearest.map(({ name }) => name),
  );
  assert.deepEqual(await numbersIn(page, '#nearest data'), toThreeFigures(nearest.map(({ km }) => km)));
}

/**
 * @param {Page} page
 * @param {number} km
 */
async function assertClusters(page, km) {
  const { clusters = NaN, noise = NaN } = clusterings.get(km) ?? {};
  await shows(
    page,
    '#announcement',
    new RegExp(`^At ${km} km: ${whole(clusters)} clusters. ${whole(noise)} `),
  );
  assert.deepEqual(await numbersIn(page, '#cluster-total, #noise'), [clusters, noise]);
}

for (const { name, ...setup } of SETUPS) {
  describe(`Places on ${name}`, () => {
    test('the keyboard moves the place and both sliders, and hears what a plain loop finds', () =>
      open('places', setup, async (page) => {
        await assertClusters(page, 15);
        await pressOn(page, '#radius', 'End');
        await assertNearby(page, [-75.2, 40.2], 500);
        await pressOn(page, '#reach', 'ArrowLeft');
        await assertClusters(page, 14);
        // The first of these runs is stopped by the second.
        await pressOn(page, '#reach', 'End', 'Home');
        await assertClusters(page, 2);
        assert.equal(await page.getAttribute('#reach', 'aria-valuetext'), '2 km');
        await pressOn(page, '#world', 'ArrowLeft', 'ArrowLeft', 'Shift+ArrowUp');
        await assertNearby(page, [-79.2, 40.3], 500);
      }));

    test('the mouse points, a click keeps the place, and the corners are off the globe', () =>
      open('places', setup, async (page) => {
        await pointAt(page, '#world', 0.5, 0.14);
        await shows(page, '#nearest b', /DE/);
        await page.hover('h2');
        await shows(page, '#position', FIRST_POSITION);
        await pointAt(page, '#world', 0.85, 0.79);
        await page.mouse.down();
        await page.mouse.up();
        await page.click('#world', { position: { x: 9, y: 9 } });
        await page.hover('h2');
        await shows(page, '#nearest b', /AU/);
      }));
  });
}

test('a tap keeps its place, and the map keeps its dark ground under forced colours', EMULATED, () =>
  open('places', { ...screen(320), hasTouch: true, forcedColors: 'active' }, async (page) => {
    await shows(page, '#announcement', /clusters/);
    await page.tap('#world');
    await shows(page, '#announcement', /Nearest/);
    await shows(page, '#nearest b', /CM|GQ|NG/);
    for (const selector of ['#world', '#close-up']) {
      const ground = await page.locator(selector).evaluate((it) => getComputedStyle(it).backgroundColor);
      assert.match(ground, /^rgb\(1\d, \d\d, \d\d\)$/);
    }
  }),
);

test("a city's name is written as text", () =>
  open('graph', {}, async (page) => {
    const names = world.names.map(() => '<i id="markup">');
    const body = gzipSync(JSON.stringify({ ...world, names }), { level: 1 });
    await page.route('**/world.bin', (route) => route.fulfill({ body }));
    await page.click('[href="#places"]');
    await ready(page);
    await shows(page, '#nearest', /<i id/);
    await shows(page, '#largest', /<i id/);
    assert.equal(await page.locator('#markup').count(), 0);
  }));
