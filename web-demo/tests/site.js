// Serves the built demo on the loopback interface, and opens it in headless Chromium.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import { preview } from 'vite';
import config from '../vite.config.js';

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export function launchBrowser() {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = BROWSER_NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error('Put chromium on PATH, or set CHROMIUM to a browser');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/**
 * Serves dist/ as plain files, under a sub-path that the build knows nothing of.
 * @param {{ isolated: boolean }} host
 */
export async function serve({ isolated }) {
  const server = await preview({
    configFile: false,
    root: fileURLToPath(new URL('..', import.meta.url)),
    base: '/some/folder/',
    appType: 'mpa',
    preview: { host: '127.0.0.1', port: 0, headers: isolated ? config.server?.headers : {} },
  });
  return { url: String(server.resolvedUrls?.local[0]), close: () => server.close() };
}
