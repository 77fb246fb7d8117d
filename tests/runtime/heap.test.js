import fc from 'fast-check';
import { configure, info, upload } from 'segdist/sync';
import { addToGaps, largestGap, takeFromGaps } from '../../js/runtime/gaps.js';

afterEach(() => configure({ maxMemory: Infinity }));

test('the gaps give the first fit, as a map of every byte does', () => {
  const operations = fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 40 })), { size: 'large' });
  fc.assert(
    fc.property(operations, (list) => {
      // A character for each byte below the top. Address 0 is never free.
      let map = '#';
      const blocks = [];
      const mark = (at, size, as) => (map = map.slice(0, at) + as.repeat(size) + map.slice(at + size));
      const free = ([at, size]) => {
        const top = addToGaps(at, at + size, map.length);
        map = mark(at, size, ' ').trimEnd();
        expect(top).toBe(map.length);
      };
      for (const [frees, size] of list) {
        if (frees && blocks.length) {
          free(blocks.splice(size % blocks.length, 1)[0]);
        } else {
          const at = takeFromGaps(size);
          expect(at).toBe(Math.max(0, map.indexOf(' '.repeat(size))));
          blocks.push([at || map.length, size]);
          mark(...blocks.at(-1), '#');
        }
        expect(largestGap()).toBe(Math.max(...map.split('#').map((gap) => gap.length)));
      }
      blocks.forEach(free);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test('freed memory does not count against maxMemory', () => {
  configure({ maxMemory: 10e6 });
  const [old, small] = [upload(new Uint8Array(5.5e6)), upload(new Uint8Array(30_000))];
  old.dispose();
  const larger = upload(new Uint8Array(5.6e6));
  expect(() => upload(new Uint8Array(5e6))).toThrow(
    /maxMemory allows 10000000; dispose\(\) .*\(2 are held\)/,
  );
  for (const handle of [small, larger]) handle.dispose();
  expect(info().memory.used).toBe(0);
});

test('JSON refuses a handle, and says how to get its contents', () => {
  const x = upload([1, 2]);
  expect(() => JSON.stringify({ x })).toThrow(/^a Resident cannot be written as JSON; use its download/);
  x.dispose();
});
