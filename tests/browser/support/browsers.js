// Finding and starting the browsers that are installed.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import playwright from 'playwright-core';

/** The first of some programs that is on PATH, and a `describe` that skips without one, except in CI. */
export function findBrowser(...names) {
  const folders = process.env.PATH.split(delimiter);
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (path) return { path, describe };
  const missing = `none of ${names.join(', ')} is on PATH`;
  if (process.env.CI) throw new Error(`CI needs a browser, but ${missing}`);
  process.stderr.write(`Skipping browser tests: ${missing}\n`);
  return { describe: describe.skip };
}

export function findChromium() {
  const found = findBrowser('chromium', 'chromium-browser', 'google-chrome');
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  return { ...found, launch: () => playwright.chromium.launch({ executablePath: found.path, args }) };
}
