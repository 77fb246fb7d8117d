// Serves the built demo on the loopback interface, and opens it in headless browsers.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium, firefox } from 'playwright-core';
import { preview } from 'vite';
import config from '../../vite.config.js';

/**
 * @param {string} variable of the environment, which may name the browser's path
 * @param {string[]} names to look for on PATH
 */
function findBrowser(variable, names) {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env[variable] ?? candidates.find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`Put ${names[0]} on PATH, or set ${variable} to a browser`);
  return path;
}

const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: findBrowser('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']),
      args: ['--disable-gpu', '--disable-quic'],
    }),
  firefox: () =>
    firefox.launch({
      // This channel drives an ordinary Firefox, by WebDriver BiDi. From 1.65 on, Playwright sends it
      // a command that Firefox ESR lacks, so package.json keeps to 1.64.
      channel: 'moz-firefox',
      executablePath: findBrowser('FIREFOX', ['firefox-esr', 'firefox']),
      // With no DNS, Firefox can reach only the test's server.
      firefoxUserPrefs: { 'network.dns.disabled': true },
    }),
};

export const BROWSER_NAME = process.env.DEMO_BROWSER === 'firefox' ? 'firefox' : 'chromium';
export const launchBrowser = LAUNCHERS[BROWSER_NAME];

/**
 * Serves dist/ as plain files, under a sub-path that the build knows nothing of.
 * @param {{ isolated: boolean }} host
 */
export async function serve({ isolated }) {
  const server = await preview({
    configFile: false,
    root: fileURLToPath(new URL('../..', import.meta.url)),
    base: '/some/folder/',
    appType: 'mpa',
    preview: { host: '127.0.0.1', port: 0, headers: isolated ? config.server?.headers : {} },
  });
  return { url: String(server.resolvedUrls?.local[0]), close: () => server.close() };
}
