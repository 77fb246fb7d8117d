// Drives the built demo as a visitor would.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { highestValues, nearestDistances } from '../reference/graph.js';
import { isolatedHost, open, plainHost, SETUPS } from '../support/setups.js';
import { numbersIn, pointAt, pressOn, ready, shows, toThreeFigures } from '../support/visit.js';

/** @param {number[]} values */
const total = (values) => values.reduce((sum, value) => sum + value, 0);

for (const { name, ...setup } of SETUPS) {
  describe(`on ${name}`, () => {
    test('the page writes and recognises digits unasked', () =>
      open('', { ...setup, reducedMotion: 'no-preference' }, async (page) => {
        await shows(page, '#guess', /3/);
        await shows(page, '#guess', /2/);
        await shows(page, '#search-time', /\d m?s/);
      }));

    test('the keyboard reaches every view, and each has its code and its title', () =>
      open('unknown', setup, async (page) => {
        const calls = {
          places: /radius\(/,
          table: /factorize\(/,
          clusters: /kmeans\(/,
          graph: /propagate\(/,
          speed: /knn\(q/,
          search: /pointSet\(/,
        };
        for (const [view, call] of Object.entries(calls)) {
          await pressOn(page, `[href="#${view}"]`, 'Enter');
          await shows(page, '#code', call);
          await ready(page);
          assert.equal(await page.getAttribute('[aria-current]', 'href'), `#${view}`);
          assert.match(await page.title(), new RegExp(`^${view} `, 'i'));
        }
      }));

    test('Search recognises digits drawn by pointer, by arrow keys and by button', () =>
      open('search', setup, async (page) => {
        await shows(page, '#guess', /3/);
        await pointAt(page, '#pad', 0.25, 0.25);
        await page.mouse.down();
        await pointAt(page, '#pad', 0.72, 0.22);
        await pointAt(page, '#pad', 0.45, 0.85);
        await page.mouse.up();
        await shows(page, '#guess', /7/);

        await pressOn(page, '#clear', 'Enter');
        await shows(page, '#guess', /–/);
        await pressOn(page, '#pad', ...Array(10).fill('ArrowDown'));
        await shows(page, '#guess', /1/);

        for (let digit = 0; digit < 10; digit++) {
          await pressOn(page, `[aria-label="Write a ${digit}"]`, 'Space');
          await shows(page, '#guess', new RegExp(`${digit}`));
        }
      }));

    test('Search lists neighbours, nearest first, under every metric', () =>
      open('search', setup, async (page) => {
        await shows(page, '#guess', /3/);
        for (let left = await page.locator('#metric option').count(); left > 1; left--) {
          const before = await page.textContent('#neighbours');
          await pressOn(page, '#metric', 'ArrowDown');
          await page.waitForFunction(
            (old) => document.getElementById('neighbours')?.textContent !== old,
            before,
          );
          const distances = await numbersIn(page, '#neighbours li');
          assert.equal(distances.filter((distance) => distance > 0).length, 32);
          assert.deepEqual(
            distances,
            distances.toSorted((a, b) => a - b),
          );
          const tiesOften = (await page.inputValue('#metric')) === 'chebyshev';
          assert.match(String(await page.textContent('#guess')), tiesOften ? /3|None/ : /3/);
        }
        // The last metric refuses an image without ink, so a mere dot must leave some.
        await page.click('#clear');
        await shows(page, '#guess', /–/);
        await page.click('#pad');
        await shows(page, '#guess', /\d/);
      }));

    test('Clusters converges, with every digit in a cluster and a symmetric heat map', () =>
      open('clusters', setup, async (page) => {
        await pressOn(page, '#cluster-count', 'Home');
        await shows(page, '#cluster-status', /Converged/);
        assert.equal(total(await numbersIn(page, '#centres span')), 10_000);
        assert.equal(await page.locator('#centres canvas').count(), 2 * 4);
        const cells = await page.locator('#heat-map title').allTextContents();
        assert.equal(cells.length, 4 * 3);
        for (const cell of cells) assert.ok(cells.includes(cell.replace(/(\w) to (\w)/, '$2 to $1')), cell);
        await pressOn(page, '#restart', 'Enter');
        await shows(page, '#cluster-status', /Running/);
      }));

    test('Graph spreads by each reducer as a plain loop does', () =>
      open('graph', setup, async (page) => {
        /** @type {((values: number[]) => number)[]} */
        const reducers = [total, (values) => Math.max(...values), (values) => total(values) / values.length];
        for (const combine of reducers) {
          await shows(page, '#hops', /1 flight/);
          await pressOn(page, '#playing', 'Space');
          await shows(page, '#hops', /[2-5] flights/);
          await pressOn(page, '#playing', 'Space');
          const [steps, ...listed] = await numbersIn(page, '#hops, #highest data');
          assert.deepEqual(listed, toThreeFigures(highestValues('SEA', steps, combine)));
          await pressOn(page, '#reducer', 'ArrowDown');
        }
      }));

    test('Graph lists the airports nearest to one chosen by keyboard or on the map', () =>
      open('graph', setup, async (page) => {
        for (const choose of [
          () => pressOn(page, '#origin', 'Home'),
          () => page.click('[aria-label="DEN"]'),
        ]) {
          await shows(page, '#nearest', /km/);
          const before = await page.locator('#nearest li').first().elementHandle();
          await choose();
          await before?.waitForElementState('hidden');
          const expected = nearestDistances(await page.inputValue('#origin'));
          assert.deepEqual(await numbersIn(page, '#nearest data'), toThreeFigures(expected));
        }
        assert.equal(await page.inputValue('#origin'), 'DEN');
        await shows(page, '#announcement', /Nearest airport to DEN/);
      }));

    test('Speed cancels, runs again, and agrees with the plain loop on every job', () =>
      open('speed', setup, async (page) => {
        await pressOn(page, '#run', 'Enter', 'Tab', 'Enter');
        await shows(page, '#race-status', /Cancelled/);
        await pressOn(page, '#run', 'Enter');
        for (const results of ['1,000', '1,000,000', '7,840']) {
          await shows(page, '#race-status', /Done|differ/);
          assert.equal(await page.textContent('#race-status'), `Done. All ${results} results agree.`);
          assert.equal(await page.getAttribute('#progress', 'value'), '1');
          await shows(page, '#speed-up', /\d×/);
          await pressOn(page, '#workload', 'ArrowDown');
        }
        const cores = await page.evaluate(() => navigator.hardwareConcurrency);
        assert.deepEqual(await numbersIn(page, '#threads'), [setup.host === isolatedHost ? cores : 1]);
        assert.equal(await page.isVisible('#isolation'), setup.host === plainHost);
        await shows(page, '#simd', /Relaxed|128-bit/);
        await shows(page, '#frame-rate', /\d/);
      }));
  });
}
