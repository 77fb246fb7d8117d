import { fileURLToPath } from 'node:url';
import { findChromium } from './support/browsers.js';
import { exercise, expected, watchWebWorkers } from './support/exercise.js';
import { ISOLATION, serve } from './support/server.js';

const DIST = fileURLToPath(new URL('../../dist/browser', import.meta.url));
const NO_WORKERS = "script-src 'self' 'wasm-unsafe-eval'; worker-src 'none'";
const chromium = findChromium();

/** Runs in the page. `slowSearch` would take minutes, so it can end only by an abort. */
async function load() {
  const [segdist, sync] = await Promise.all([import('/index.js'), import('/sync.js')]);
  const rows = (n) => ({ data: Float32Array.from({ length: n * 32 }, (_, i) => i % 101), shape: [n, 32] });
  const search = (n, options) => segdist.knn(rows(n), rows(n), 1, { metric: 'canberra', ...options });
  Object.assign(globalThis, { segdist, sync, search, slowSearch: (options) => search(100000, options) });
}
/* global segdist, sync, search, slowSearch */

chromium.describe('in Chromium', () => {
  let browser;
  beforeAll(async () => (browser = await chromium.launch()));
  afterAll(() => browser?.close());

  /** Gives the tests of the present block a page, and fails any that leaves an uncaught error in it. */
  function pageWith(headers) {
    const errors = [];
    let server, page;
    beforeAll(async () => {
      server = await serve(DIST, headers);
      page = await browser.newPage();
      page.on('pageerror', (error) => errors.push(error));
      await page.goto(server.url);
      await page.evaluate(load);
    });
    afterEach(() => expect(errors.splice(0)).toEqual([]));
    afterAll(async () => {
      await page?.close();
      server?.close();
    });
    return (program) => page.evaluate(program);
  }

  describe.each([
    ['an isolated page', ISOLATION, 2],
    ['a page without isolation headers', {}, 1],
    [
      'an isolated page whose CSP forbids workers',
      { ...ISOLATION, 'Content-Security-Policy': NO_WORKERS },
      1,
    ],
  ])('%s', (_, headers, threads) => {
    const run = pageWith(headers);

    test(`computes on ${threads} thread(s), with the same bits as sync`, async () => {
      expect(await run(`(${exercise})(segdist, sync, (${watchWebWorkers})())`)).toEqual(expected(threads));
    });

    test('progress never falls, and ends at 1', async () => {
      const fractions = await run(async () => {
        const seen = [];
        await search(3000, { onProgress: (fraction) => seen.push(fraction) });
        return seen;
      });
      expect(fractions).toEqual(fractions.toSorted((a, b) => a - b));
      expect(fractions.at(-1)).toBe(1);
    });

    test('timers, frames and other calls go on during a long call', async () => {
      const outcome = await run(async () => {
        const controller = new AbortController();
        const ending = slowSearch({ signal: controller.signal }).catch((reason) => reason);
        for (let i = 0; i < 5; i++) {
          await new Promise((resolve) => setTimeout(resolve));
          await new Promise(requestAnimationFrame);
        }
        const meanwhile = [(await search(1000)).indices.shape, sync.sum([1, 2]).toArray()];
        controller.abort('still running');
        return { meanwhile, ending: await ending };
      });
      expect(outcome).toEqual({ meanwhile: [[1000, 1], 3], ending: 'still running' });
    });

    test('an abort midway rejects, frees the memory, and leaves the next call working', async () => {
      const { reached, ...outcome } = await run(async () => {
        const controller = new AbortController();
        const before = segdist.info().memory.used;
        let reached = 0;
        const onProgress = (fraction) => (reached = fraction) > 0 && controller.abort();
        const error = await slowSearch({ signal: controller.signal, onProgress }).catch(({ name }) => name);
        const lost = segdist.info().memory.used - before;
        return { reached, error, lost, next: (await segdist.mean([1, 2])).toArray() };
      });
      expect(reached).toBeGreaterThan(0);
      expect(reached).toBeLessThan(1);
      expect(outcome).toEqual({ error: 'AbortError', lost: 0, next: 1.5 });
    });
  });

  describe('a page whose CSP forbids WebAssembly', () => {
    const run = pageWith({ 'Content-Security-Policy': "script-src 'self'" });

    test('can import the package, and is told what to allow by the first call', async () => {
      const message = await run(async () => {
        // What the debugger runs directly is exempt from the CSP.
        await new Promise((resolve) => setTimeout(resolve));
        return segdist.sum([1]).catch((error) => error.message);
      });
      expect(message).toContain("allow 'wasm-unsafe-eval'");
    });
  });
});
