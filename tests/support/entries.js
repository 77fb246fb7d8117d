import * as promising from 'segdist';
import * as blocking from 'segdist/sync';

/** For `describe.each`. */
export const ENTRIES = [
  ['segdist', promising],
  ['segdist/sync', blocking],
];

/** Runs `body(hold)`, then disposes of every handle that was passed through `hold`. */
export async function withHandles(body) {
  const handles = [];
  try {
    return await body((handle) => (handles.push(handle), handle));
  } finally {
    for (const handle of handles) handle.dispose();
  }
}

export function maybeResident(random, hold, x) {
  return random.chance(0.35) ? hold(blocking.upload(x)) : x;
}
