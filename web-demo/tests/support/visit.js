// A visitor's page, which fails its test if anything goes wrong on it.
import assert from 'node:assert/strict';
import { BROWSER_NAME } from './site.js';

/** @import { Page } from 'playwright-core' */

const PATIENCE_MS = 120_000;
const MOST_TAB_STOPS = 40;

/**
 * @param {import('playwright-core').Browser} browser
 * @param {import('playwright-core').BrowserContextOptions} options
 */
export async function newPage(browser, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(PATIENCE_MS);
  // Playwright cannot emulate reduced motion in an ordinary Firefox.
  if (BROWSER_NAME === 'firefox' && options.reducedMotion === 'reduce') {
    await page.addInitScript(() => {
      const match = matchMedia;
      window.matchMedia = (query) => match(query.includes('reduced-motion: reduce') ? 'all' : query);
    });
  }
  return page;
}

/**
 * @param {import('playwright-core').Browser} browser
 * @param {string} url
 * @param {import('playwright-core').BrowserContextOptions} options
 * @param {(page: Page) => Promise<void>} use
 */
export async function visit(browser, url, options, use) {
  const page = await newPage(browser, options);
  const folder = new URL('.', url).href;
  /** @type {string[]} */
  const problems = [];
  page.on('pageerror', (error) => problems.push(String(error)));
  page.on('console', (message) => {
    if (['error', 'warning'].includes(message.type())) problems.push(message.text());
  });
  page.on('request', (request) => {
    const address = request.url();
    if (!address.startsWith(folder) && !/^(blob|data):/.test(address)) problems.push(`Requested ${address}`);
  });
  try {
    await page.goto(url);
    await ready(page);
    await use(page);
    const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    assert.ok(overflow <= 0, `the page is ${overflow} pixels wider than the screen`);
  } finally {
    await page.close();
    // Also when `use` failed: an error on the page explains a timeout.
    assert.deepEqual(problems, []);
  }
}

/** @param {Page} page */
export function ready(page) {
  return page.locator('main:not([inert]) .stage').waitFor();
}

/**
 * Reaches a control by Tab and Shift+Tab alone, and presses keys on it.
 * @param {Page} page
 * @param {string} selector
 * @param {...string} keys
 */
export async function pressOn(page, selector, ...keys) {
  for (let stops = 0; !(await page.locator(`${selector}:focus`).count()); stops++) {
    assert.ok(stops < MOST_TAB_STOPS, `Tab does not reach ${selector}`);
    // In Firefox, Tab leaves the page at its end.
    const isBehind = await page.locator(selector).evaluate((control) => {
      const position = document.activeElement?.compareDocumentPosition(control) ?? 0;
      return Boolean(position & Node.DOCUMENT_POSITION_PRECEDING);
    });
    await page.keyboard.press(isBehind ? 'Shift+Tab' : 'Tab');
  }
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {RegExp} text
 */
export function shows(page, selector, text) {
  return page.locator(selector, { hasText: text }).first().waitFor();
}

/**
 * @param {Page} page
 * @param {string} selector
 */
export async function numbersIn(page, selector) {
  const texts = await page.locator(selector).allTextContents();
  return texts.map((text) => parseFloat(text.replaceAll(',', '')));
}

/**
 * @param {Page} page
 * @param {string} selector
 * @param {number} x a fraction of the element's width
 * @param {number} y
 */
export async function pointAt(page, selector, x, y) {
  await page.locator(selector).scrollIntoViewIfNeeded();
  const box = await page.locator(selector).boundingBox();
  assert.ok(box);
  await page.mouse.move(box.x + x * box.width, box.y + y * box.height, { steps: 5 });
}

/** As the page rounds. @param {number[]} values */
export const toThreeFigures = (values) => values.map((value) => Number(value.toPrecision(3)));

/**
 * Checks that no two of these elements' texts touch.
 * @param {Page} page
 * @param {string} selector
 */
export async function assertTextsApart(page, selector) {
  const boxes = await page.locator(selector).evaluateAll((elements) =>
    elements.map((element) => {
      const text = new Range();
      text.selectNodeContents(element.lastChild ?? element);
      return text.getBoundingClientRect().toJSON();
    }),
  );
  assert.ok(boxes.length > 1);
  const GAP = 3;
  boxes.forEach((a, i) => {
    for (const b of boxes.slice(i + 1)) {
      assert.ok(a.right + GAP <= b.left || b.right + GAP <= a.left || a.bottom <= b.top || b.bottom <= a.top);
    }
  });
}
