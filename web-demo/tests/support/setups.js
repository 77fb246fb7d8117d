// The browser and the two hosts that a file of tests shares.
import { after } from 'node:test';
import { BROWSER_NAME, launchBrowser, serve } from './site.js';
import { visit } from './visit.js';

/** @import { BrowserContextOptions, Page } from 'playwright-core' */

export const [browser, isolatedHost, plainHost] = await Promise.all([
  launchBrowser(),
  serve({ isolated: true }),
  serve({ isolated: false }),
]);
after(() => Promise.all([browser.close(), isolatedHost.close(), plainHost.close()]));

/** @param {number} width */
export const screen = (width) => ({ viewport: { width, height: 800 } });

export const SETUPS = [
  { name: 'a desktop, with isolation headers', host: isolatedHost, ...screen(1280) },
  { name: 'a phone, without isolation headers', host: plainHost, ...screen(320) },
];

/** The options of a test that needs touch or forced colours. */
export const EMULATED = { skip: BROWSER_NAME !== 'chromium' && 'only Chromium can emulate this' };

/**
 * Reduced motion holds each view still until the test acts.
 * @param {string} view
 * @param {BrowserContextOptions & { host?: { url: string } }} options
 * @param {(page: Page) => Promise<void>} use
 */
export function open(view, { host = plainHost, ...options }, use) {
  return visit(browser, `${host.url}#${view}`, { reducedMotion: 'reduce', ...options }, use);
}
