// The guide's vector store in a page, and a file that passes between Node and a page.
import { Buffer } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { knn, pointSet } from 'segdist/sync';
import { ROOT } from '../support/examples.js';
import { createProblem } from '../support/rows.js';
import { findChromium } from './support/browsers.js';
import { serve } from './support/server.js';

const chromium = findChromium();

chromium.describe('in Chromium', () => {
  let browser, server, page;
  beforeAll(async () => {
    browser = await chromium.launch();
    server = await serve(fileURLToPath(new URL('dist/browser', ROOT)), {});
    page = await browser.newPage();
    await page.goto(server.url);
  });
  afterAll(async () => {
    await browser?.close();
    server?.close();
  });

  test('the store of the guide survives a reload', async () => {
    const guide = readFileSync(new URL('docs/guides/search.md', ROOT), 'utf8');
    const code = guide
      .match(/^```js browser\r?\n(.*?)^```/ms)[1]
      .replace("'segdist'", `'${server.url}index.js'`);
    const url = `URL.createObjectURL(new Blob([${JSON.stringify(code)}], { type: 'text/javascript' }))`;
    for (const ids of [
      ['visit 1', null],
      ['visit 2', 'visit 1'],
      ['visit 3', 'visit 2'],
    ]) {
      await page.reload();
      expect(await page.evaluate(`import(${url}).then(({ ids }) => ids)`)).toEqual(ids);
    }
  });

  test.each(['float32', 'float16', 'int8'])('a file of %s gives the same bits in a page', async (storage) => {
    const { x, y } = createProblem({ seed: 1, metric: 'cosine', dtype: 'float32', m: 1, n: 400, width: 32 });
    const set = pointSet(y, { metric: 'cosine', storage });
    const bytes = [...Buffer.concat([...set.save()])];
    const inPage = await page.evaluate(`(async () => {
      const { knn, loadPointSet } = await import('/index.js');
      const set = await loadPointSet(new Blob([new Uint8Array([${bytes}])]));
      const { indices, distances } = await knn([${x.data}], set, 20);
      return [indices.toArray(), distances.toArray(), [...set.save()].flatMap((chunk) => [...chunk]).join()];
    })()`);
    const { indices, distances } = knn(x.data, set, 20);
    expect(inPage).toEqual([indices.toArray(), distances.toArray(), bytes.join()]);
    set.dispose();
  });
});
