import { pointSet } from 'segdist/sync';
import { sliceRows } from './rows.js';

/** Calls `use` with a PointSet of the problem's y, which was made whole or grown in parts. */
export function withPointSet({ metric, options, y, random }, use) {
  const [n] = y.shape;
  const set = pointSet(sliceRows(y, 0, random.pick([n, random.int(0, n)])), { metric, ...options });
  try {
    // Short parts fill spare capacity, and long ones move the set.
    while (set.size < n) {
      set.add(sliceRows(y, set.size, Math.min(n, set.size + random.int(1, random.pick([5, n])))));
    }
    return use(set);
  } finally {
    set.dispose();
  }
}
