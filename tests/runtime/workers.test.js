import { runScenario } from '../support/child.js';

const ENTRIES = ['segdist', 'segdist/sync'];

function expectRecovery({ outcomes, next, leaked }) {
  for (const outcome of outcomes) expect(outcome).toMatch(/^right$|^propagate: a worker thread stopped/);
  expect({ next, leaked }).toEqual({ next: 'right', leaked: 0 });
}

// A process that quit mid-call would print nothing, and one that idle workers kept alive would not end.
test('workers start on first need, keep Node alive while busy, and let it end when idle', async () => {
  expect(await runScenario('workers', 'countStarted')).toEqual({
    afterSmallCall: 0,
    afterLongCalls: 2,
    outcomes: ['right', 'right', 'right'],
  });
});

describe.each(ENTRIES)('%s', (entry) => {
  test.each(['cannot be constructed', 'throws on start', 'exits on start', 'never becomes ready'])(
    'gives the same bits from the calling thread if a worker %s',
    async (behaviour) => {
      expect(await runScenario('workers', 'failToStart', behaviour, entry)).toEqual({
        outcomes: ['right', 'right'],
        leaked: 0,
      });
    },
  );

  // A blocked caller learns of a death only by waiting, so these wait side by side.
  test.concurrent.each(['throws mid-job', 'exits mid-job'])(
    'finishes or fails, and recovers, if a worker %s',
    async (behaviour) => {
      expectRecovery(await runScenario('workers', 'dieMidJob', behaviour, entry));
    },
  );
});

test('a call finishes or rejects, and the next works, if its workers are terminated', async () => {
  expectRecovery(await runScenario('workers', 'terminateMidJob'));
});

test('an async call begun while sync ones hold every worker still finishes', async () => {
  expect(await runScenario('workers', 'beginWithinSyncCalls')).toEqual({
    outcomes: ['right', 'right', 'right'],
    leaked: 0,
  });
});
