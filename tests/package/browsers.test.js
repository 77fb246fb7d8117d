import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { findBrowser, findChromium } from '../browser/support/browsers.js';
import { expected } from '../browser/support/exercise.js';
import { ISOLATION, serve } from '../browser/support/server.js';
import { IN_BROWSER, MIXED, page } from './support/programs.js';
import { installed, project, ROOT_TOOLS, run, TOOLS, write } from './support/project.js';

const chromium = findChromium();
const firefox = findBrowser('firefox-esr', 'firefox');

const UNBUNDLED = `import * as segdist from './segdist/dist/browser/index.js';
  import * as sync from './segdist/dist/browser/sync.js';`;
const REPORT = "(outcome) => fetch('/', { method: 'POST', body: JSON.stringify(outcome) })";

/** A script that sends the outcome, or the error, to `report`. */
const script = (opening, report = REPORT) => `${opening} ${IN_BROWSER}.catch(String).then(${report});`;

/** The files of a page that runs the program itself, or in a worker. */
const onPage = (opening) => ({ 'index.html': page('./main.js'), 'main.js': script(opening) });
const inWorker = (opening) => ({
  'index.html': page('./main.js'),
  'main.js': `const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
    worker.onmessage = ({ data }) => (${REPORT})(data);`,
  'worker.js': script(opening, '(outcome) => postMessage(outcome)'),
});

function unbundled(files) {
  const folder = project(files);
  cpSync(installed(), join(folder, 'segdist'), { recursive: true });
  return folder;
}

/** Serves a folder, and gives what its page reports. `visit` opens a URL until a promise settles. */
async function outcomeOf(folder, visit, headers = ISOLATION) {
  const server = await serve(folder, headers);
  try {
    return await visit(`${server.url}index.html`, server.posted);
  } finally {
    server.close();
  }
}

chromium.describe('in Chromium', () => {
  let browser;
  beforeAll(async () => (browser = await chromium.launch()));
  afterAll(() => browser?.close());

  async function visit(url) {
    const tab = await browser.newPage();
    try {
      const crash = once(tab, 'pageerror').then(([error]) => error);
      const report = tab.waitForRequest((request) => request.method() === 'POST', { timeout: 120000 });
      const outcome = Promise.race([crash, report.then((request) => request.postDataJSON())]);
      return (await Promise.all([outcome, tab.goto(url)]))[0];
    } finally {
      await tab.close();
    }
  }

  describe.each([
    ['on a page', onPage],
    ['in a worker', inWorker],
  ])('threads work %s', (_, files) => {
    test('with a plain <script type="module">', async () => {
      expect(await outcomeOf(unbundled(files(UNBUNDLED)), visit)).toEqual(expected(2));
    });

    test('built by Vite, with import and require as one runtime', async () => {
      const folder = project(files(MIXED));
      await run(folder, join(TOOLS, '.bin/vite'), 'build');
      expect(await outcomeOf(join(folder, 'dist'), visit)).toEqual(expected(2));
    });

    test('built by webpack, with import and require as one runtime', async () => {
      const folder = project(files(MIXED));
      await run(folder, join(TOOLS, '.bin/webpack'), '--mode=production', './main.js');
      const dist = write(join(folder, 'dist'), { 'index.html': '<script src="main.js"></script>' });
      expect(await outcomeOf(dist, visit)).toEqual(expected(2));
    });

    test('built by esbuild, with import and require as one runtime', async () => {
      const folder = project(files(MIXED));
      const flags = ['--bundle', '--minify', '--format=esm', '--outdir=dist'];
      await run(folder, join(ROOT_TOOLS, '.bin/esbuild'), '*.js', ...flags);
      const dist = write(join(folder, 'dist'), { 'index.html': page('./main.js') });
      expect(await outcomeOf(dist, visit)).toEqual(expected(2));
    });
  });

  test("threads work under Vite's dev server, with import and require as one runtime", async () => {
    // Vite's command can set no headers, so this starts it with those and nothing else.
    const server = JSON.stringify({ host: '127.0.0.1', headers: ISOLATION });
    const launcher = `import { createServer } from '${pathToFileURL(join(TOOLS, 'vite/dist/node/index.js'))}';
      const vite = await (await createServer({ logLevel: 'error', server: ${server} })).listen();
      console.log(vite.resolvedUrls.local[0]);`;
    const cwd = project({ ...onPage(MIXED), 'launch.mjs': launcher });
    const vite = spawn(process.execPath, ['launch.mjs'], { cwd, stdio: ['pipe', 'pipe', 'inherit'] });
    try {
      const [url] = await once(createInterface(vite.stdout), 'line');
      expect(await visit(url)).toEqual(expected(2));
    } finally {
      vite.kill();
    }
  });

  test('configure({ wasm }) takes the exported module', async () => {
    const opening = `${UNBUNDLED}
      const wasm = await WebAssembly.compileStreaming(fetch('./segdist/js/wasm/segdist.wasm'));
      WebAssembly.Module = new Proxy(WebAssembly.Module, { construct() { throw new Error('refused'); } });
      segdist.configure({ wasm });`;
    expect(await outcomeOf(unbundled(onPage(opening)), visit)).toEqual(expected(2));
  });
});

firefox.describe('in Firefox', () => {
  async function visit(url, posted) {
    // With no DNS, Firefox can reach only the test's server.
    const profile = project({ 'user.js': 'user_pref("network.dns.disabled", true);' });
    const browser = spawn(firefox.path, ['--headless', '--no-remote', '--profile', profile, url], {
      env: { ...process.env, HOME: profile },
      stdio: 'ignore',
      timeout: 120000,
    });
    const ended = once(browser, 'exit');
    const outcome = await Promise.race([posted, ended]);
    browser.kill();
    await ended;
    return outcome;
  }

  test.each([
    ['an isolated page has threads', onPage, ISOLATION, 2],
    ['a worker of an isolated page has threads', inWorker, ISOLATION, 2],
    ['a page without isolation headers has one thread', onPage, {}, 1],
  ])('%s', async (_, files, headers, threads) => {
    expect(await outcomeOf(unbundled(files(UNBUNDLED)), visit, headers)).toEqual(expected(threads));
  });
});
