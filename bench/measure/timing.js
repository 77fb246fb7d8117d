// Timing that suits calls of a microsecond and of seconds alike.

/** Long enough for a browser's coarse clock. */
const BATCH_MS = 2;

/**
 * The mean time of a call, in ms.
 * @param {() => any} call is awaited only if it returns a promise
 */
export async function timeOf(call, repeats = 1) {
  const start = performance.now();
  for (let i = 0; i < repeats; i++) {
    const result = call();
    if (result?.then) await result;
  }
  return (performance.now() - start) / repeats;
}

/**
 * The least time of a call, in ms: noise only ever adds.
 * @param {() => unknown} call
 * @param {number} budgetMs how long to go on trying; up to ten times this is spent to get three tries
 */
export async function bestTime(call, budgetMs) {
  const start = performance.now();
  let least = Infinity;
  let repeats = 1;
  let tries = 0;
  do {
    const ms = await timeOf(call, repeats);
    if (ms * repeats < Math.min(BATCH_MS, budgetMs / 4)) {
      repeats *= 2;
    } else {
      least = Math.min(least, ms);
      tries++;
    }
  } while (!tries || performance.now() - start < (tries < 3 ? 10 : 1) * budgetMs);
  return least;
}

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}
