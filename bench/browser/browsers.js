// Finds and starts headless browsers. Each gets a new profile, and has the page's server as its proxy, so that
// no background traffic leaves the machine or disturbs the timing.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { servePage } from './server.js';

const TIMEOUT_MS = 600e3;

/** @typedef {{ commands: string[], argumentsFor: (url: URL, profile: string) => string[] }} Browser */

/** @type {Record<string, Browser>} */
export const BROWSERS = {
  chromium: {
    commands: ['chromium', 'chromium-browser', 'google-chrome'],
    argumentsFor: (url, profile) => [
      '--headless',
      '--disable-gpu',
      '--disable-quic',
      '--no-first-run',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      `--proxy-server=${url.host}`,
      `--user-data-dir=${profile}`,
      // Chromium's sandbox does not start as root.
      ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
      url.href,
    ],
  },
  firefox: {
    commands: ['firefox', 'firefox-esr'],
    argumentsFor(url, profile) {
      const preferences = {
        'network.proxy.type': 1,
        'network.proxy.http': url.hostname,
        'network.proxy.http_port': Number(url.port),
        'network.proxy.ssl': url.hostname,
        'network.proxy.ssl_port': Number(url.port),
        'network.proxy.allow_bypass': false,
        'network.proxy.failover_direct': false,
        'network.captive-portal-service.enabled': false,
        'network.connectivity-service.enabled': false,
        'network.trr.mode': 5,
        'datareporting.policy.dataSubmissionEnabled': false,
        'privacy.reduceTimerPrecision': false,
      };
      const lines = Object.entries(preferences).map(
        ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
      );
      writeFileSync(join(profile, 'user.js'), lines.join(''));
      return ['--headless', '--no-remote', '--profile', profile, url.href];
    },
  },
};

/**
 * @param {Browser} browser
 * @returns {{ command: string, version: string } | undefined} undefined if it is not on PATH
 */
export function findBrowser({ commands }) {
  for (const command of commands) {
    const { status, stdout } = spawnSync(command, ['--version'], { encoding: 'utf8' });
    if (status === 0) return { command, version: stdout.replace(/ built on.*/, '').trim() };
  }
  return undefined;
}

/**
 * Runs `probe` of probes/<name>.js in a new browser.
 * @param {Browser & { command: string }} browser
 * @param {string} name
 * @param {object} input
 * @param {boolean} isolated
 */
export async function inFreshBrowser({ command, argumentsFor }, name, input, isolated) {
  const page = await servePage({ name, input }, isolated);
  const profile = mkdtempSync(join(tmpdir(), 'segdist-bench-'));
  const child = spawn(command, argumentsFor(page.url, profile), { stdio: 'ignore', timeout: TIMEOUT_MS });
  const ended = once(child, 'exit').then(([code, signal]) => ({
    error: `${command} ended with ${signal ?? code}`,
  }));
  try {
    const { result, error } = await Promise.race([page.reply, ended]);
    if (error) throw new Error(error);
    return result;
  } finally {
    page.close();
    child.kill();
    await ended;
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  }
}
