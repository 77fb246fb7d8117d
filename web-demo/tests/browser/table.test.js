// The Table view, as a visitor uses it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { whole } from '../../src/page/format.js';
import { plainGroupBy } from '../reference/table.js';
import { EMULATED, open, screen, SETUPS } from '../support/setups.js';
import { assertTextsApart, numbersIn, pressOn, shows } from '../support/visit.js';

/** @import { Page } from 'playwright-core' */

const byOrigin = plainGroupBy(['origin']);
const byRoute = plainGroupBy(['origin', 'destination']);

/**
 * Checks the figures, the table, and every bar or cell of the chart.
 * @param {Page} page
 * @param {Map<string, Record<'count' | 'mean' | 'median' | 'std', number>>} expected
 * @param {'mean' | 'median'} statistic
 */
async function assertGroups(page, expected, statistic) {
  await shows(page, '#announcement', new RegExp(`^${whole(expected.size)} groups .* Highest ${statistic}`));
  await shows(page, '#group-time', /\d m?s/);
  const top = [...expected.values()]
    .filter(({ count }) => count >= 100)
    .sort((a, b) => b[statistic] - a[statistic]);
  const groupNamed = (/** @type {string} */ name) => expected.get(name.replace(' · ', ','));
  const listed = (await page.locator('#top-groups th').allTextContents()).map(groupNamed);
  assert.deepEqual(
    listed.map((group) => group?.[statistic]),
    top.slice(0, 5).map((group) => group[statistic]),
  );
  assert.deepEqual(
    await numbersIn(page, '#top-groups td'),
    listed.flatMap((it) => [it?.mean, it?.median, it?.std, it?.count].map((x) => Number(x?.toFixed(1)))),
  );
  const marks = await page.locator('#chart title').allTextContents();
  assert.ok(marks.length > 10);
  for (const [name, value] of marks.map((mark) => mark.split(': '))) {
    assert.equal(value, groupNamed(name)?.[statistic].toFixed(1), name);
  }
}

for (const { name, ...setup } of SETUPS) {
  test(`Table on ${name} groups by keyboard as a plain loop does`, () =>
    open('table', setup, async (page) => {
      await pressOn(page, '#second-key', 'End');
      await assertGroups(page, byRoute, 'mean');
      // The same key twice is one key.
      await pressOn(page, '#second-key', 'ArrowUp');
      await assertGroups(page, byOrigin, 'mean');
      await pressOn(page, '#second-key', 'Home');
      await pressOn(page, '#statistic', 'ArrowDown');
      await assertGroups(page, byOrigin, 'median');
    }));
}

test("the chart is redrawn for the page's width, with its labels apart", () =>
  open('table', screen(1280), async (page) => {
    await shows(page, '#announcement', /groups/);
    await page.setViewportSize(screen(320).viewport);
    await page.waitForFunction(
      () => Number(document.querySelector('#chart figure > svg:last-child')?.getAttribute('width')) < 320,
    );
    await assertTextsApart(page, '#chart [aria-label="x-axis tick label"] text');
  }));

test('the chart keeps its colours under forced colours', EMULATED, () =>
  open('table', { forcedColors: 'active', colorScheme: 'light' }, async (page) => {
    const colors = await page.locator('#chart').evaluate((it) => {
      const { color, backgroundColor } = getComputedStyle(it);
      return [color, backgroundColor];
    });
    assert.deepEqual(colors, ['rgb(232, 238, 246)', 'rgb(19, 27, 39)']);
  }),
);
