// The demo off its main paths: odd input, narrow screens, impatience and failures.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { packNetwork } from '../../scripts/data/network.js';
import { FRAME, project } from '../../src/graph/projection.js';
import { vote } from '../../src/search/vote.js';
import { browser, EMULATED, open, plainHost as host, screen } from '../support/setups.js';
import { assertTextsApart, newPage, numbersIn, pointAt, pressOn, ready, shows } from '../support/visit.js';

/** @import { Page } from 'playwright-core' */

/** @param {Page} page */
async function clearPad(page) {
  await page.click('#clear');
  await page.locator('#pad-hint').waitFor();
}

/**
 * The share of the pad that has ink, once it has been painted.
 * @param {Page} page
 */
function inkOnPad(page) {
  return page.locator('#pad').evaluate(async (/** @type {HTMLCanvasElement} */ pad) => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    const pixels = pad.getContext('2d')?.getImageData(0, 0, pad.width, pad.height).data ?? [];
    return pixels.filter((alpha, i) => i % 4 === 3 && alpha).length / (pad.width * pad.height);
  });
}

describe('Search', () => {
  test('ties at the cut-off have no vote, and the nearest digit wins a tied vote', () => {
    assert.deepEqual(vote([2, 0, 0, 0], [1, 5, 5, 5]), { guess: 2, votes: 1, voters: 1 });
    assert.deepEqual(vote([7, 1, 1, 7, 1], [1, 2, 3, 4, 5]), { guess: 7, votes: 2, voters: 4 });
    assert.deepEqual(vote([0, 0], [5, 5]), { guess: undefined, votes: 0, voters: 0 });
  });

  test('chebyshev takes a 2 for a 2 or for nothing, and says so aloud', () =>
    open('search', {}, async (page) => {
      await page.selectOption('#metric', 'chebyshev');
      await page.getByLabel('Write a 2').click();
      await shows(page, '#announcement', /guess/);
      assert.match(String(await page.textContent('#announcement')), /^(Best guess: 2|No guess)/);
    }));

  test('a right click and Alt+Left draw nothing, and Clear brings back the pen', () =>
    open('search', {}, async (page) => {
      await clearPad(page);
      await pointAt(page, '#pad', 0.5, 0.5);
      await page.mouse.down({ button: 'right' });
      await pointAt(page, '#pad', 0.7, 0.7);
      await page.mouse.up({ button: 'right' });
      await page.dispatchEvent('#pad', 'keydown', { key: 'ArrowLeft', altKey: true });
      await inkOnPad(page);
      assert.ok(await page.isVisible('#pad-hint'));

      await pressOn(page, '#pad', ...Array(20).fill('ArrowDown'));
      await clearPad(page);
      await pressOn(page, '#pad', ...Array(10).fill('ArrowDown'));
      await shows(page, '#announcement', /Best guess: 1/);
    }));

  test('a second finger draws nothing', EMULATED, () =>
    open('search', { hasTouch: true }, async (page) => {
      await clearPad(page);
      const box = await page.locator('#pad').boundingBox();
      assert.ok(box);
      const session = await page.context().newCDPSession(page);
      for (let step = 0; step < 10; step++) {
        const y = box.y + (0.2 + 0.06 * step) * box.height;
        const touchPoints = [0.2, 0.8].map((across, id) => ({ id, x: box.x + across * box.width, y }));
        await session.send('Input.dispatchTouchEvent', {
          type: step ? 'touchMove' : 'touchStart',
          touchPoints,
        });
      }
      const ink = await inkOnPad(page);
      assert.ok(ink > 0.02 && ink < 0.06, `${ink} of the pad has ink`);
    }),
  );

  for (const width of [320, 1024]) {
    test(`long distances stand apart at ${width} px`, () =>
      open('search', screen(width), async (page) => {
        await page.selectOption('#metric', 'cityblock');
        await shows(page, '#neighbours', /\d\d,\d00$/);
        await assertTextsApart(page, '#neighbours li');
      }));
  }

  test('the ink keeps its dark ground under forced colours', EMULATED, () =>
    open('search', { forcedColors: 'active', colorScheme: 'light' }, async (page) => {
      for (const selector of ['#pad', '#neighbours canvas']) {
        const canvas = page.locator(selector).first();
        assert.equal(await canvas.evaluate((it) => getComputedStyle(it).backgroundColor), 'rgb(11, 16, 24)');
      }
    }),
  );
});

describe('Graph', () => {
  test('every origin has a city and a state, lies on the map, and is not its own neighbour', () => {
    const { airports, source } = packNetwork();
    const origins = [...new Set(source)].map((i) => airports[i]);
    for (const code of ['HHH', 'CLD', 'MQT', 'SCE', 'ADK']) assert.ok(origins.some((it) => it.code === code));
    for (const origin of origins) {
      assert.ok(origin.city !== 'NA' && origin.state !== 'NA', origin.code);
      const [x, y] = project(origin);
      assert.ok(x > 0 && x < FRAME.width && y > 0 && y < FRAME.height, origin.code);
      const here = airports.filter(
        (other) => Math.hypot(other.latitude - origin.latitude, other.longitude - origin.longitude) < 0.01,
      );
      assert.deepEqual(here, [origin]);
    }
  });

  test('at 320 px the labels stand apart, the list fits and has states, and small means are short', () =>
    open('graph', screen(320), async (page) => {
      await page.selectOption('#origin', 'ACK');
      await page.selectOption('#reducer', 'mean');
      await page.check('#playing');
      for (const hops of [/2 flights/, /4 flights/]) {
        await shows(page, '#hops', hops);
        await assertTextsApart(page, '#values text');
      }
      await shows(page, '#highest data', /^\d\.\d\de-\d+$/);
      await shows(page, '#origin', /Nantucket, MA \(ACK\)/);
    }));
});

test('the chart of times follows the width of the page', () =>
  open('speed', screen(1280), async (page) => {
    await shows(page, '#times b', /\d/);
    await page.click('#cancel');
    await page.setViewportSize(screen(320).viewport);
    const [chart, bar] = await Promise.all(
      ['#times', '.bar'].map((it) => page.locator(it).first().boundingBox()),
    );
    assert.ok(chart && bar && bar.width <= chart.width && chart.width < 320);
    await assertTextsApart(page, '.figures dd');
  }));

test('the heat map has a scale', () =>
  open('clusters', {}, async (page) => {
    await page.locator('#heat-map [class*="ramp"] .tick').first().waitFor();
    assert.ok(
      (await numbersIn(page, '#heat-map [class*="ramp"] .tick')).every((tick) => tick > 0 && tick < 1),
    );
  }));

test('a view downloads its own data, and no other', () =>
  open('graph', {}, async (page) => {
    /** @type {string[]} */
    const files = [];
    page.on('request', (request) => files.push(...(request.url().match(/\w+\.bin$/) ?? [])));
    const expected = [];
    for (const [view, file, result] of [
      ['places', 'world.bin', '#largest li'],
      ['table', 'flights.bin', '#top-groups tr'],
    ]) {
      await page.click(`[href="#${view}"]`);
      await page.locator(result).first().waitFor();
      expected.push(file);
      assert.deepEqual(files, expected);
    }
  }));

for (const [view, control, event, settled] of /** @type {const} */ ([
  ['clusters', '#restart', 'click', '#centres li'],
  ['search', '#metric', 'change', '#neighbours li'],
  ['places', '#reach', 'input', '#largest li'],
  ['table', '#first-key', 'change', '#top-groups tr'],
])) {
  test(`memory stays steady when ${control} is used over and over`, async () => {
    const page = await newPage(browser, { reducedMotion: 'reduce' });
    await page.addInitScript(() => {
      const { grow } = WebAssembly.Memory.prototype;
      WebAssembly.Memory.prototype.grow = function (/** @type {number} */ pages) {
        const before = grow.call(this, pages);
        document.documentElement.dataset.megabytes = String(this.buffer.byteLength / 1e6);
        return before;
      };
    });
    await page.goto(`${host.url}#${view}`);
    await page.locator(settled).first().waitFor();
    // The longest reach finds the most neighbours.
    if (view === 'places') await page.fill(control, '60');
    for (let press = 0; press < 30; press++) await page.dispatchEvent(control, event);
    if (view === 'places') await shows(page, '#announcement', /At 60 km/);
    // The digits take 31 MB, and a grouping of the flights about as much.
    const megabytes = Number(await page.getAttribute('html', 'data-megabytes'));
    assert.ok(megabytes > 0 && megabytes < 150, `${megabytes} MB`);
    await page.close();
  });
}

describe('a failure gets a plain message, and a retry that works', () => {
  /** @type {[string, string, string, (route: import('playwright-core').Route) => Promise<void>, RegExp][]} */
  const FAILURES = [
    [
      'missing data',
      'search',
      '**/digits.bin',
      (route) => route.fulfill({ status: 404 }),
      /^The data could not/,
    ],
    ['a lost connection', 'graph', '**/network.bin', (route) => route.abort(), /^The data could not/],
    ['missing cities', 'places', '**/world.bin', (route) => route.abort(), /^The data could not/],
    [
      'flights that are not flights',
      'table',
      '**/flights.bin',
      (route) => route.fulfill({ body: 'Sign in' }),
      /^The data could not/,
    ],
    ["a view's code", 'clusters', '**/view-*.js', (route) => route.abort(), /^This view could not/],
    [
      'a worker that is missing',
      'speed',
      '**/plain-worker-*.js',
      (route) => route.abort(),
      /^The plain loop/,
    ],
    [
      'a worker that throws',
      'speed',
      '**/plain-worker-*.js',
      async (route) => {
        const response = await route.fetch();
        await route.fulfill({ response, body: `performance.now = null;${await response.text()}` });
      },
      /^The plain loop/,
    ],
  ];
  for (const [name, view, file, fail, message] of FAILURES) {
    test(name, async () => {
      const page = await newPage(browser, { reducedMotion: 'reduce' });
      await page.route(file, fail, { times: 1 });
      await page.goto(`${host.url}#${view}`);
      await shows(page, '#failure', message);
      if (view === 'speed') await shows(page, '#race-status', /Failed/);
      else assert.ok(await page.isHidden('main'));
      await page.getByText('Try again').click();
      await ready(page);
      if (view === 'speed') await shows(page, '#race-status', /Done/);
      assert.equal(await page.textContent('#failure'), '');
      await page.close();
    });
  }
});
